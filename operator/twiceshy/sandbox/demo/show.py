"""The whole demo, on servers of its own."""

import sys

from twiceshy.sandbox.demo import dependency, plot
from twiceshy.sandbox.stack import running_stack


def show() -> None:
    with running_stack(lambda line: print(line, file=sys.stderr)) as stack:
        stack.plane.kubectl("create", "namespace", plot.NAMESPACE)
        plot.play(stack)
        dependency.play(stack)

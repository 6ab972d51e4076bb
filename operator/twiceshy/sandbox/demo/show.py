"""The whole demo, on servers of its own."""

import sys

from twiceshy.sandbox.demo import dependency, story
from twiceshy.sandbox.stack import running_stack


def show() -> None:
    with running_stack(lambda line: print(line, file=sys.stderr)) as stack:
        stack.plane.kubectl("create", "namespace", story.NAMESPACE)
        story.play(stack)
        dependency.play(stack)

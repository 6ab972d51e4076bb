"""Keep a kubelet from touching the machine: namespaces of its own, and cgroups below ours. For cgroup v1."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import tenacity

from twiceshy.sandbox.control_plane import SERVICES
from twiceshy.sandbox.failure import SandboxError

ADDRESS = "10.244.0.1"
BRIDGE = "cni0"
_CGROUPS = Path("/sys/fs/cgroup")
# What a kubelet sets for the whole machine. It finds these values in files of its own, and leaves the real ones.
_SYSCTLS = {
    "kernel/keys/root_maxbytes": 25000000,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
}


def _own_cgroups() -> dict[str, str]:
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controllers: path for _, controllers, path in lines if controllers}


@contextlib.contextmanager
def _child_cgroups() -> Iterator[list[Path]]:
    if not (own := _own_cgroups()):
        raise SandboxError("this needs cgroup v1; elsewhere, give `make e2e` a cluster such as kind's")
    folders = [
        _CGROUPS / name.removeprefix("name=") / path[1:] / f"twiceshy-{os.getpid()}" for name, path in own.items()
    ]
    try:
        for folder in folders:
            folder.mkdir()
            for name in ("cpuset.cpus", "cpuset.mems") if (folder / "cpuset.cpus").exists() else ():
                (folder / name).write_text((folder.parent / name).read_text())
        yield folders
    finally:
        for folder in folders:
            _remove(folder)


@tenacity.retry(wait=tenacity.wait_fixed(0.2), stop=tenacity.stop_after_delay(60), reraise=True)
def _remove(cgroup: Path) -> None:
    for folder, _, _ in os.walk(cgroup, topdown=False):
        Path(folder).rmdir()


def run_isolated(argv: list[str]) -> int:
    """When it ends, so does every process, mount and network rule that it made."""
    with _child_cgroups() as cgroups:

        def join() -> None:
            for folder in cgroups:
                (folder / "cgroup.procs").write_text(str(os.getpid()))

        spaces = ("--mount", "--net", "--pid", "--cgroup", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc")
        # The shell is the first process there, to reap the orphans.
        command = ["unshare", *spaces, "sh", "-c", '"$@"; exit $?', "sh", *argv]
        with subprocess.Popen(command, preexec_fn=join) as process:
            try:
                return process.wait()
            finally:
                process.kill()


def furnish(folder: Path) -> None:
    """Give the new namespaces their mounts and their network, which has no route out."""
    if os.getppid() != 1 or [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        raise SandboxError("this runs only inside the namespaces that `make e2e-node` makes")

    def run(command: str, *paths: Path) -> None:
        subprocess.run([*command.split(), *paths], check=True, timeout=30)

    socket.sethostname("node")
    run("umount --recursive", _CGROUPS)
    run("mount -t sysfs sysfs /sys")
    run("mount -t tmpfs cgroups", _CGROUPS)
    for controllers in _own_cgroups():
        (point := _CGROUPS / controllers.removeprefix("name=")).mkdir()
        run(f"mount -t cgroup -o {'none,' * ('=' in controllers)}{controllers} cgroup", point)
    run("mount -t tmpfs run /run")
    for name in ("lib", "log"):
        (folder / name).mkdir()
        run("mount --bind", folder / name, Path("/var", name))
    for name, value in _SYSCTLS.items():
        (copy := folder / Path(name).name).write_text(f"{value}\n")
        run("mount --bind", copy, Path("/proc/sys", name))
    run("mount --make-rshared /")
    run("ip link set lo up")
    run(f"ip link add {BRIDGE} address 02:00:00:00:00:01 up type bridge")
    run(f"ip address add {ADDRESS}/24 dev {BRIDGE}")
    run(f"ip route add {SERVICES} dev {BRIDGE}")

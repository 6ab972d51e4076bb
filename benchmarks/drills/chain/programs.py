"""Get the chain's programs. Debian's packages are only unpacked, because installing one would start its server."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from twiceshy.cli.printing import say
from twiceshy.sandbox.install import install_packages

_FROM_CONDA = ("nginx==1.31.1", "openjdk==17.0.18", "redis-server==8.8.0")
_FROM_DEBIAN = (
    *("pgbouncer", "libevent-2.1-7", "libc-ares2", "libnss-wrapper"),
    *("libhikaricp-java", "libpostgresql-jdbc-java", "libslf4j-java"),
)
_JARS = ("HikariCP", "postgresql", "slf4j-api", "slf4j-simple")


@dataclass(frozen=True)
class Programs:
    conda: Path
    debian: Path
    classes: Path

    def path_of(self, name: str) -> str:
        places = (root / folder / name for root in (self.conda, self.debian / "usr") for folder in ("bin", "sbin"))
        return str(next(each for each in places if each.exists()))

    @property
    def libraries(self) -> Path:
        return next(self.debian.glob("usr/lib/*/libnss_wrapper.so")).parent

    @property
    def class_path(self) -> str:
        return ":".join([str(self.classes), *(f"{self.debian}/usr/share/java/{each}.jar" for each in _JARS)])


def install(scratch: Path) -> Programs:
    conda = install_packages(say, "nginx, Redis and Java", _FROM_CONDA)
    programs = Programs(conda, conda / "debian", scratch / "classes")
    if not programs.debian.exists():
        _run("apt-get", "download", "-qq", *_FROM_DEBIAN, cwd=scratch)
        for package in scratch.glob("*.deb"):
            _run("dpkg-deb", "--extract", package, conda / "debian.new", cwd=scratch)
        (conda / "debian.new").rename(programs.debian)
    source = Path(__file__).with_name("apps") / "Payments.java"
    _run(programs.path_of("javac"), "-cp", programs.class_path, "-d", programs.classes, source, cwd=scratch)
    return programs


def _run(*argv: str | Path, cwd: Path) -> None:
    subprocess.run(argv, cwd=cwd, check=True, timeout=600)

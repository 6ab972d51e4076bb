"""The five workloads: gateway calls checkout, which calls cache and payments, which calls pooler and the vendor."""

from pathlib import Path
from typing import Literal, get_args

from benchmarks.drills.chain import vendor
from benchmarks.drills.chain.mesh import HTTP_PORT
from benchmarks.drills.chain.programs import Programs
from twiceshy.api.base import Json

Role = Literal["gateway", "checkout", "payments", "cache", "pooler"]
ROLES: tuple[Role, ...] = get_args(Role)
PORTS: dict[Role, int] = dict.fromkeys(ROLES, HTTP_PORT) | {"cache": 6379, "pooler": 6432}
CALLERS: dict[Role, Role] = {"checkout": "gateway", "payments": "checkout", "cache": "checkout", "pooler": "payments"}
ERROR_LIMIT = 0.1
_MEMORY_MI: dict[Role, int] = {"gateway": 64, "checkout": 64, "payments": 256, "cache": 64, "pooler": 64}
# One file each, mounted in /etc/app. The others read their ConfigMap as env.
FILES: dict[Role, str] = {"gateway": "nginx.conf", "cache": "redis.conf", "pooler": "pgbouncer.ini"}

_NGINX = """\
user root;
daemon off;
master_process off;
pid nginx.pid;
error_log stderr warn;
events {{
  worker_connections 256;
}}
http {{
  access_log /dev/stdout;
  keepalive_timeout 0;
  client_body_temp_path .;
  proxy_temp_path .;
  fastcgi_temp_path .;
  uwsgi_temp_path .;
  scgi_temp_path .;
  server {{
    listen POD_IP:8080;
    location = /healthz {{
      access_log off;
      return 200;
    }}
    location / {{
      proxy_pass http://{name}-checkout:8080;
      proxy_read_timeout 2500ms;
    }}
  }}
}}
"""
_REDIS = """\
bind POD_IP
port 6379
protected-mode no
save ""
maxmemory 32mb
maxmemory-policy noeviction
"""
_PGBOUNCER = """\
[databases]
payments = {server}

[pgbouncer]
listen_addr = POD_IP
listen_port = 6432
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
max_client_conn = 50
query_wait_timeout = 1
server_login_retry = 1
ignore_startup_parameters = extra_float_digits
"""


def settings(name: str, database: str) -> dict[Role, dict[str, str]]:
    """Each workload's ConfigMap. `database` is how PgBouncer reaches Postgres."""
    return {
        "gateway": {"nginx.conf": _NGINX.format(name=name)},
        "checkout": {
            "PAYMENTS_URL": f"http://{name}-payments:8080/pay",
            "REDIS_HOST": f"{name}-cache",
            "REDIS_PORT": "6379",
            "TIMEOUT_SECONDS": "2",
        },
        "payments": {
            "JDBC_URL": f"jdbc:postgresql://{name}-pooler:6432/payments?prepareThreshold=0&sslmode=disable",
            "DB_USER": "payments",
            "DB_POOL_SIZE": "3",
            "INSERT_SQL": "insert into payments (cents) values (100)",
            "VENDOR_URL": f"http://{vendor.HOST}:{vendor.PORT}/charge",
            "VENDOR_TIMEOUT_MS": "400",
            "WORKERS": "2",
            "WORK_MS": "200",
        },
        "cache": {"redis.conf": _REDIS},
        "pooler": {"pgbouncer.ini": _PGBOUNCER.format(server=database)},
    }


def _command(role: Role, programs: Programs) -> list[str]:
    if role == "checkout":
        return ["python", "-S", str(Path(__file__).with_name("apps") / "checkout.py")]
    if role == "payments":
        small = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx48m"]
        return [programs.path_of("java"), *small, "-cp", programs.class_path, "Payments"]
    start = {
        "gateway": f"{programs.path_of('nginx')} -p . -e stderr -c",
        "cache": programs.path_of("redis-server"),
        "pooler": f"{programs.path_of('pgbouncer')} $([ $(id -u) = 0 ] && echo -u nobody)",
    }
    return ["sh", "-c", f"sed s/POD_IP/$POD_IP/ etc/app/{FILES[role]} > run.conf && exec {start[role]} ./run.conf"]


def deployment(name: str, role: Role, programs: Programs, hosts: Path) -> Json:
    own, port = f"{name}-{role}", PORTS[role]
    # In place of the cluster's DNS. A name that is not in the file is asked of no server.
    resolver = {"LD_PRELOAD": f"{programs.libraries}/libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(hosts)}
    resolver |= {"RES_OPTIONS": "attempts:0", "LD_LIBRARY_PATH": str(programs.libraries)}
    probe = {"httpGet": {"path": "/healthz", "port": port}} if port == HTTP_PORT else {"tcpSocket": {"port": port}}
    app: Json = {
        "name": "app",
        "image": f"{role}:1",
        "command": _command(role, programs),
        "env": [{"name": key, "value": value} for key, value in resolver.items()],
        "readinessProbe": probe | {"periodSeconds": 3, "timeoutSeconds": 2},
        "resources": {"limits": {"memory": f"{_MEMORY_MI[role]}Mi"}},
    }
    pod: Json = {"containers": [app]}
    if role in FILES:
        app["volumeMounts"] = [{"name": "config", "mountPath": "/etc/app"}]
        pod["volumes"] = [{"name": "config", "configMap": {"name": own}}]
    else:
        app["envFrom"] = [{"configMapRef": {"name": own}}, *([{"secretRef": {"name": own}}] * (role == "payments"))]
    return {"selector": {"matchLabels": {"app": own}}, "template": {"metadata": {"labels": {"app": own}}, "spec": pod}}


def signals(role: Role) -> list[Json]:
    """Redis and PgBouncer have only `ready`."""
    errors, requests, spent = (
        f'sum(rate(mesh_{each}_total{{workload="$workload"}}[5s]))' for each in ("errors", "requests", "budget_spent")
    )
    found = [
        {"name": "error-rate", "query": f"{errors} / ({requests} > 0)", "healthy": {"below": ERROR_LIMIT}},
        {"name": "budget-burn", "query": spent, "healthy": {"below": 0.4}},
    ]
    return [each | {"noData": "Healthy"} for each in found] if PORTS[role] == HTTP_PORT else []

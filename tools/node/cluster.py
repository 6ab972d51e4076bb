"""The node's programs. Only ever started inside the namespaces."""

import json
import resource
import subprocess
from pathlib import Path

from tools.node.images import PAUSE
from tools.node.isolation import ADDRESS, BRIDGE
from twiceshy.sandbox.control_plane import SERVICES, ControlPlane
from twiceshy.sandbox.site import Site

_PODS = "10.244.0.0/24"


def start_node(site: Site, plane: ControlPlane, coredns: Path, archives: list[Path]) -> None:
    folder, programs = site.private("node"), site.programs.bin
    _start_containerd(site, folder, archives)
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": ADDRESS,
        "tlsCertFile": str(plane.server_pem),
        "tlsPrivateKeyFile": str(plane.server_pem),
        "authentication": {"x509": {"clientCAFile": str(plane.ca_file)}},
        "clusterDNS": [ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "cgroupDriver": "cgroupfs",
        "failCgroupV1": False,
        "failSwapOn": False,
        # Root may lack the capability to change these two.
        "oomScoreAdj": 0,
        "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        "volumePluginDir": str(site.private("flex")),
        # No image could be pulled again.
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
    }
    (folder / "kubelet.json").write_text(json.dumps(kubelet))
    shared = [f"--kubeconfig={plane.kubeconfig}", "--hostname-override=node"]
    argv = [f"{programs}/kubelet", f"--config={folder}/kubelet.json", f"--node-ip={ADDRESS}", *shared]
    site.start("kubelet", argv, lambda: " Ready" in plane.kubectl("get", "nodes")).wait()
    proxy = [f"--cluster-cidr={_PODS}", f"--bind-address={ADDRESS}", "--conntrack-max-per-core=0", "--oom-score-adj=0"]
    site.start("kube-proxy", [f"{programs}/kube-proxy", *shared, *proxy], lambda: True)
    zone = f"""cluster.local:53 {{
        bind {ADDRESS}
        kubernetes cluster.local {{
            kubeconfig {plane.kubeconfig}
        }}
    }}"""
    (folder / "Corefile").write_text(zone)
    site.start("coredns", [coredns, f"-conf={folder}/Corefile"], lambda: True)
    _offer_a_volume(site, plane)


def _start_containerd(site: Site, folder: Path, archives: list[Path]) -> None:
    addresses = {
        "type": "host-local",
        "ranges": [[{"subnet": _PODS, "gateway": ADDRESS}]],
        "routes": [{"dst": SERVICES}],
    }
    bridge = {"type": "bridge", "bridge": BRIDGE, "isGateway": True, "hairpinMode": True, "ipam": addresses}
    (site.private("cni") / "pods.conflist").write_text(
        json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]})
    )
    settings = f"""
        version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "localhost/{PAUSE}"
        restrict_oom_score_adj = true
        disable_apparmor = true
        cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{site.private("cni")}"}}
    """
    (folder / "containerd.toml").write_text(settings)
    socket = Path("/run/containerd/containerd.sock")
    site.start("containerd", ["containerd", f"--config={folder}/containerd.toml"], socket.exists).wait()
    for archive in archives:
        subprocess.run(["ctr", "--namespace=k8s.io", "images", "import", archive], check=True, timeout=900)


def _offer_a_volume(site: Site, plane: ControlPlane) -> None:
    here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["node"]}]}
    spec = {
        "capacity": {"storage": "5Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": str(site.private("volume"))},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
    }
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "only"}, "spec": spec}
    plane.kubectl("apply", "-f", "-", stdin=json.dumps(volume))

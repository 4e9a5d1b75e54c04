"""A private Slurm cluster of one node, on loopback."""
import contextlib
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CONFIGURATION = """ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr={address} CPUs=2
PartitionName=test Nodes=localhost Default=YES
"""


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


@contextlib.contextmanager
def slurm_node():
    """Yields the environment in which Slurm's commands reach it."""
    # The daemons listen only at the address of the machine's own name.
    host = socket.gethostname()
    address = socket.gethostbyname(host)
    if not address.startswith("127."):
        raise unittest.SkipTest("this machine's name is not a loopback address")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}

        def serve(*command):
            daemon = subprocess.Popen(
                command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        def wait_for(condition):
            deadline = time.monotonic() + 120
            while not condition():
                if time.monotonic() > deadline:
                    raise TimeoutError("\n".join(log.read_text() for log in folder.glob("*.log")))
                time.sleep(0.2)

        controller_port, node_port = free_ports()
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                host=host.split(".")[0],
                address=address,
                folder=folder,
                controller_port=controller_port,
                node_port=node_port,
            )
        )
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        serve(
            "munged",
            "--foreground",
            "--force",
            f"--socket={folder}/munge.socket",
            f"--key-file={folder}/munge.key",
            f"--pid-file={folder}/munge.pid",
            f"--seed-file={folder}/munge.seed",
        )
        wait_for((folder / "munge.socket").exists)
        serve("slurmctld", "-D")
        serve("slurmd", "-D", "-N", "localhost")
        wait_for(
            lambda: subprocess.run(
                ["sinfo", "--noheader", "--format=%T"], env=environment, capture_output=True, text=True
            ).stdout.strip()
            == "idle"
        )
        yield environment

"""A real SLURM of one node, in a network namespace of its own.

So its jobs reach neither the internet nor the lake's Postgres or Prefect, and its ports are free.
"""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=lab Nodes=node Default=YES
"""
PATH = os.environ["PATH"] + ":/usr/sbin"


def slurm(*command):
    return subprocess.check_output(list(map(str, command)), text=True).strip()


def submitted():
    """The ids of all jobs, ended ones too."""
    return slurm("squeue", "--noheader", "--states=all", "--format=%i").split()


def job_processes():
    """The Python process of each job that runs, by the job's id."""
    everyone = psutil.process_iter(["cmdline", "environ"])
    return {
        p.info["environ"]["SLURM_JOB_ID"]: p
        for p in everyone
        if (p.info["cmdline"] or [""])[0] == sys.executable
        if (p.info["environ"] or {}).get("SLURM_CONF") == os.environ["SLURM_CONF"]
        if "SLURM_JOB_ID" in p.info["environ"]
    }


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextmanager
def single_node(folder, monkeypatch):
    programs = [shutil.which(name, path=PATH) for name in ("slurmctld", "slurmd", "ip")]
    if not all(programs) or subprocess.call(["unshare", "--net", "true"]):
        pytest.skip("needs SLURM's programs, and root for a network namespace")
    slurmctld, slurmd, ip = programs
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(SETTINGS.format(host=host, folder=folder))
    for part in ("state", "spool", "bin"):
        (folder / part).mkdir()
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    # Without a second address, getaddrinfo takes the machine to have no IPv4.
    up = f"{ip} link set lo up && {ip} address add 127.0.0.2/8 dev lo && echo up && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--net", "sh", "-c", up], **pipes) as namespace:
        assert namespace.stdout.readline()
        inside = ["nsenter", f"--net=/proc/{namespace.pid}/ns/net"]
        for name in ("sbatch", "squeue", "scancel", "scontrol", "sinfo"):
            call = shlex.join([*inside, shutil.which(name)])
            (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {call} "$@"\n')
            (folder / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")
        with (folder / "slurm.log").open("w") as log:
            commands = ([slurmctld, "-D"], [slurmd, "-D", "-N", "node"])
            daemons = [subprocess.Popen([*inside, *c], stdout=log, stderr=log) for c in commands]
        try:
            wait_for(lambda: subprocess.getoutput("sinfo --noheader --format=%t") == "idle")
            yield
            slurm("scancel", "--partition=lab")
            wait_for(lambda: not slurm("squeue", "--noheader"))
        finally:
            for process in [*job_processes().values(), *daemons]:
                process.terminate()
            for daemon in daemons:
                daemon.wait()

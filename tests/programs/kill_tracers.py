"""kill_tracers.py COUNT SEED: kills that many tracers, each at a moment of its own, and checks what
each leaves. It prints the ids of the BPF objects that they held."""
import concurrent.futures
import glob
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from subprocess import PIPE

WORK = ["puppet", "say", "ready", "toil", "work", "200", "state", "sites", "sum", "sum"]
ANSWER = subprocess.run(WORK, input="", stdout=PIPE, text=True, check=True).stdout


def bpf_objects(pid: int) -> set[str]:
    found = set()
    for path in glob.glob(f"/proc/{pid}/fdinfo/*"):
        try:
            with open(path) as info:
                found.update(map(" ".join, re.findall(r"^(prog|map|link)_id:\t(\d+)", info.read(), re.M)))
        except OSError:
            pass  # closed meanwhile
    return found


def await_recording(tracer: subprocess.Popen) -> None:
    assert any(line.startswith("tracer: recording") for line in tracer.stderr), "it never recorded"


def check_capture(capture: str, may_be_whole: bool) -> None:
    converted = subprocess.run(["trace2json", capture, "-o", "-"], capture_output=True, check=True)
    complete = json.loads(converted.stdout)["metadata"]["complete"]
    assert may_be_whole or not complete, "a cut capture passes for whole"


def trial(seed: int) -> set[str]:
    dice = random.Random(seed)
    launches = dice.random() < 0.25
    phase = dice.choice(["starting", "recording"] + ([] if launches else ["stopping"]))
    capture = f"{seed}.trc"
    command = ["tracer", "-b", "1M", "-o", capture, "--delivery", dice.choice(["auto", "batch"])]

    if launches:
        tracer = target = subprocess.Popen(
            command + ["--"] + WORK, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True)
        said = ""
    else:
        target = subprocess.Popen(WORK, stdin=PIPE, stdout=PIPE, text=True)
        said = target.stdout.readline()
        tracer = subprocess.Popen(command + ["-p", str(target.pid)], stderr=PIPE, text=True)
    if phase != "starting":
        await_recording(tracer)
    time.sleep(dice.uniform(0, 0.3))
    objects = bpf_objects(tracer.pid)
    if phase == "stopping":
        tracer.send_signal(signal.SIGINT)
        time.sleep(dice.uniform(0, 0.1) ** 2 * 5)
    tracer.kill()
    tracer.wait()

    target.stdin.close()
    said += target.stdout.read()
    target.wait()
    # A command whose tracer dies before it starts is never run.
    assert said == ANSWER or (launches and phase == "starting" and not said), (seed, said)
    if phase != "starting" or (os.path.exists(capture) and os.path.getsize(capture) > 256):
        check_capture(capture, may_be_whole=phase == "stopping")
    return objects


count, first = map(int, sys.argv[1:])
with concurrent.futures.ThreadPoolExecutor(6) as pool:
    print("\n".join(set().union(*pool.map(trial, range(first, first + count)))))

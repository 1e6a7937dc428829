"""Damages the files that commands read beside a template. `python -m tests.fuzzing.commands SECONDS` fuzzes with it.

These are plans of both versions, files of policies, inventories, baselines, manifests, signatures, certificates and archives.
"""

import base64
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import yaml

from tests.etsi.packages import MANIFEST, META, POOL, pack, rack
from tests.etsi.signing import deliver, make_certificates, sign, sign_manifest
from tests.fuzzing.mutation import mutated
from tests.running import Case, run_in_process

ROOT = Path(__file__).parents[2]
RULES = "rules/shop.yaml --inventory rules/provider.yaml --policies rules/operator.yaml"
SHOP = "--catalog shop/catalog shop/service.yaml"
OLD = "--inventory version-1/site.yaml --catalog version-1/catalog version-1/service.yaml"
RACK = "--inventory rack.yaml relay"
HANG_SECONDS = 10
QUICKLY = "--time-limit 1"

WRITE_SAMPLES = [
    f"plan {RULES} --runners-up 2 -o rules.json",
    f"plan {SHOP} -o shop.json",
    f"plan {RACK} --flavour pool -o relay.json",
    "validate relay --trust stranger.pem -o baseline.json",
]


def plan_readers(design, plan, original, requirement):
    """Returns the commands that read a plan."""
    return [
        f"check {design} {plan} --previous {original}",
        f"check {design} {original} --previous {plan}",
        f"steps {design} {plan} --format json",
        f"steps {design} {plan} --undeploy --format dot",
        f"steps {design} {plan} --previous {original}",
        f"steps {design} {original} --previous {plan}",
        f"eval {design} --plan {plan}",
        f"explain {design} {requirement} --plan {plan} {QUICKLY}",
        f"plan {design} --previous {plan} --partial {QUICKLY}",
    ]


RULE_READERS = [
    f"plan {RULES} --partial --runners-up 1 {QUICKLY}",
    f"check {RULES} rules.json",
    f"explain {RULES} web.host --plan rules.json {QUICKLY}",
]
SHOP_READERS = [
    "describe shop/service.yaml",
    "describe shop/types.yaml {type}",
    "describe shop/types.yaml {type} --format json",
    "diff original/shop/service.yaml shop/service.yaml --catalog shop/catalog",
    "diff shop/service.yaml original/shop/service.yaml --catalog shop/catalog --format json",
    f"steps {SHOP} shop.json",
    f"steps {SHOP} shop.json --previous shop.json --previous-file original/shop/service.yaml",
]
PACKAGE_READERS = ["validate relay --trust authority.pem", "validate relay", "diff original/relay relay"]
READERS = {
    "rules.json": plan_readers(RULES, "rules.json", "original/rules.json", "web.host"),
    "shop.json": plan_readers(SHOP, "shop.json", "original/shop.json", "web"),
    "relay.json": plan_readers(RACK, "relay.json", "original/relay.json", "VNF/worker.host"),
    "version-1/after-failures.json": plan_readers(OLD, "version-1/after-failures.json", "version-1/first.json", "web"),
    "rules/operator.yaml": RULE_READERS,
    "rules/provider.yaml": RULE_READERS,
    "rules/shop.yaml": RULE_READERS,
    "shop/service.yaml": SHOP_READERS,
    "shop/types.yaml": SHOP_READERS,
    "shop/catalog/store.yaml": SHOP_READERS[-2:],
    "baseline.json": ["validate relay --baseline baseline.json"],
    POOL: [*PACKAGE_READERS, f"plan {RACK} --flavour pool {QUICKLY}", f"steps {RACK} relay.json"],
    MANIFEST: PACKAGE_READERS,
    META: PACKAGE_READERS,
    "relay/relay.cert": PACKAGE_READERS[:2],
    "authority.pem": PACKAGE_READERS[:1],
    "delivery.zip": ["validate delivery.zip --trust authority.pem", "diff original/delivery.zip delivery.zip"],
}
"""For each file, the commands that read it."""


def write_samples(folder):
    """Fills a folder with a correct sample of each file, and copies it all to `original` in there."""
    for source in ("rules", "relay", "deployment/shop", "../tests/topology/version-1"):
        shutil.copytree(ROOT / "service_templates" / source, folder / Path(source).name)
    case = Case(folder)
    make_certificates(case)
    sign_manifest(case)
    deliver(case, sign(case, pack(case)))
    rack(case, cpus=32, memory=128, zones="aabbcc")
    for command in WRITE_SAMPLES:
        case.run(*command.split())
    shutil.copytree(folder, folder / "original")


def with_damaged_bytes(data, rng):
    damaged = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        start, other = rng.randrange(len(damaged) + 1), rng.randrange(len(damaged) + 1)
        replacement = rng.choice([b"", b"\0", b"\xff", b"\n", rng.randbytes(1), damaged[other : other + 80]])
        damaged[start : start + rng.choice([len(replacement), len(replacement), 0, 20])] = replacement
    return bytes(damaged)


def with_damaged_pem(data, rng):
    """Damages what is encoded in the first PEM block, so that the damage gets past the decoding."""
    before, block = data.split(b"-----BEGIN ", 1)
    label, body, end = block.split(b"-----", 2)
    encoded = base64.encodebytes(with_damaged_bytes(base64.b64decode(body), rng))
    return b"%s-----BEGIN %s-----\n%s-----%s" % (before, label, encoded, end)


def damaged(name, data, rng):
    if rng.random() < 0.9:
        if name.endswith((".yaml", ".json")):
            return mutated(data, rng).encode()
        if b"-----BEGIN " in data and not name.endswith(".zip") and rng.random() < 0.7:
            return with_damaged_pem(data, rng)
    return with_damaged_bytes(data, rng)


def exercise(folder, name, seed):
    """Runs one command on a damaged file. It may refuse the file, but never with a fault of ours."""
    rng, original = random.Random(seed), (folder / name).read_bytes()
    types = list(yaml.safe_load((folder / "shop/types.yaml").read_bytes())["node_types"])
    command = rng.choice(READERS[name]).format(type=rng.choice(types))
    (folder / name).write_bytes(damaged(name, original, rng))
    try:
        done = run_in_process([*command.split(), "--offline"], folder)
    finally:
        (folder / name).write_bytes(original)
    assert "internal-error" not in done.stdout + done.stderr, command
    return done.returncode


def report_hang(*_):
    raise AssertionError(f"no answer after {HANG_SECONDS} s")


def fuzz(seconds, names):
    os.environ["TOSCA_POTENTIALS_DEBUG"] = "1"
    signal.signal(signal.SIGPROF, report_hang)
    faults, tried, refused, end = set(), 0, 0, time.process_time() + seconds
    with tempfile.TemporaryDirectory() as folder:
        write_samples(Path(folder))
        while time.process_time() < end:
            name, seed = random.choice(names), random.getrandbits(32)
            tried += 1
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                refused += exercise(Path(folder), name, seed) != 0
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                frame = [frame for frame in frames if "tosca_potentials" in frame.filename or frame is frames[0]][-1]
                if (frame.filename, frame.lineno) not in faults:
                    faults.add((frame.filename, frame.lineno))
                    print(f"{name} seed {seed}: {error!r:.300} at {frame.filename}:{frame.lineno}", flush=True)
    print(f"{tried} inputs, {refused} refused, {len(faults)} faults")


if __name__ == "__main__":
    fuzz(float(sys.argv[1]), sys.argv[2:] or list(READERS))

"""Compares the sizes of Tacker's sample flavours with Tacker's rules, and measures a package with a 2 GB image.

python benchmarks/etsi.py --tacker CLONE --types FOLDER
"""

from __future__ import annotations

import argparse
import hashlib
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from processes import OURS, measure, print_table

import tosca_potentials as tp

RELAY = Path(__file__).parents[1] / "service_templates/relay"
# These depend on files that Tacker's build adds to a sample, and not on its descriptors.
ABOUT_FILES = ("hash-mismatch", "missing-file", "unreadable-file")


def policies(topology: dict[str, Any], name: str) -> list[dict[str, Any]]:
    listed = [policy for entry in topology.get("policies") or () for policy in entry.values()]
    return [policy for policy in listed if policy["type"] == f"tosca.policies.nfv.{name}"]


def tacker_counts(topology: dict[str, Any], level: str) -> dict[str, int]:
    """As Tacker's `get_vdu_num`, for the VDUs that have this level. It gives the others none."""
    counts: dict[str, int] = {}
    for policy in policies(topology, "VduInstantiationLevels"):
        if level in policy["properties"]["levels"]:
            for vdu in policy["targets"]:
                counts.setdefault(vdu, policy["properties"]["levels"][level]["number_of_instances"])
    return counts


def tacker_step(topology: dict[str, Any], aspect: str, delta: str) -> dict[str, int]:
    """As Tacker's `get_scale_vdu_and_num`: what one step adds to each VDU."""
    return {
        vdu: policy["properties"]["deltas"].get(delta, {}).get("number_of_instances", 0)
        for policy in policies(topology, "VduScalingAspectDeltas")
        if policy["properties"]["aspect"] == aspect
        for vdu in policy["targets"]
    }


def expected_sizes(topology: dict[str, Any]) -> Iterator[tuple[str, dict[str, int], dict[str, int]]]:
    """Each level alone, and then with one step more of each aspect that has one left, with the counts."""
    aspects = {
        name: aspect
        for policy in policies(topology, "ScalingAspects")
        for name, aspect in policy["properties"]["aspects"].items()
    }
    for policy in policies(topology, "InstantiationLevels"):
        for level, stated in policy["properties"]["levels"].items():
            counts = tacker_counts(topology, level)
            yield level, {}, counts
            for name, aspect in aspects.items():
                step = (stated.get("scale_info") or {}).get(name, {}).get("scale_level", 0) + 1
                if step <= aspect["max_scale_level"] and aspect.get("step_deltas"):
                    added = tacker_step(topology, name, aspect["step_deltas"][0])
                    yield level, {name: step}, {vdu: count + added.get(vdu, 0) for vdu, count in counts.items()}


def flavours_of(package: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for file in sorted((package / "Definitions").glob("*.yaml")):
        if not file.name.startswith("etsi_"):
            topology = yaml.load(file.read_bytes(), yaml.CSafeLoader).get("topology_template") or {}
            flavour = (topology.get("substitution_mappings", {}).get("properties") or {}).get("flavour_id")
            if isinstance(flavour, str):
                yield flavour, topology


def compare_with_tacker(clone: Path, types: Path) -> None:
    tally: Counter[str] = Counter()
    for meta in sorted(clone.glob("**/TOSCA-Metadata/TOSCA.meta")):
        package = meta.parents[1]
        if any(error.code not in ABOUT_FILES for error in tp.validate(package, import_paths=types).errors):
            continue
        tally["packages"] += 1
        for flavour, topology in flavours_of(package):
            tally["flavours"] += 1
            graph = tp.load(package, import_paths=types, flavour=flavour)
            for level, scale, expected in expected_sizes(topology):
                kind = "steps" if scale else "levels"
                tally[kind] += 1
                try:
                    planned = tp.plan(graph, level=level, scale=scale).counts
                except tp.InvalidTemplate as refused:
                    tally[f"{kind} refused"] += 1
                    print(f"{package.relative_to(clone)} {flavour} {level} {scale}: {refused.diagnostics[0].message}")
                    continue
                ours = {name.rpartition("/")[2]: count for name, count in planned.items()}
                if all(ours.get(vdu) == count for vdu, count in expected.items()):
                    tally[f"{kind} equal"] += 1
                else:
                    print(f"{package.relative_to(clone)} {flavour} {level} {scale}: {ours}, and not {expected}")
    print_table(list(tally), [list(tally.values())])


def write_large_package(folder: Path) -> Path:
    """The example package, with an image of 2 GB and the hashes of that."""
    package = shutil.copytree(RELAY, folder / "relay")
    small = (package / "Files/relay.img").read_bytes()
    (package / "Files/relay.img").unlink()
    digests = {name: hashlib.new(name) for name in ("sha256", "sha512")}
    with zipfile.ZipFile(folder / "relay.csar", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("Files/relay.img", "w", force_zip64=True) as image:
            piece = bytes(10**6)
            for _ in range(2000):
                image.write(piece)
                for digest in digests.values():
                    digest.update(piece)
        for file in filter(Path.is_file, sorted(package.rglob("*"))):
            text = file.read_text()
            for name, digest in digests.items():
                text = text.replace(hashlib.new(name, small).hexdigest(), digest.hexdigest())
            archive.writestr(file.relative_to(package).as_posix(), text)
    return folder / "relay.csar"


def measure_large_image() -> None:
    with tempfile.TemporaryDirectory() as folder:
        package = write_large_package(Path(folder))
        runs = {
            command: measure([*OURS, command, package, "--flavour", "pool", "--offline"])
            for command in ("validate", "graph", "plan")
        }
    rows = [(command, f"{run.cpu:.2f}", f"{run.megabytes:.0f}", run.status) for command, run in runs.items()]
    print_table(("command", "CPU seconds", "MB", "exit status"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tacker", type=Path, help="a clone of openstack/tacker; without it, the image is measured")
    parser.add_argument("--types", type=Path, help="a folder with ETSI's type files of edition 2.6.1")
    options = parser.parse_args()
    if options.tacker:
        compare_with_tacker(options.tacker, options.types)
    else:
        measure_large_image()


if __name__ == "__main__":
    main()

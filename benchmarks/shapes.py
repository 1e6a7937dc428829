"""Generates the templates that the benchmarks read. Each shape takes a size and a folder, and gives its entry file."""

from __future__ import annotations

import random
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

Shape = Callable[[int, Path], Path]
V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
V20 = "tosca_definitions_version: tosca_2_0\n"
TYPES_2_0 = """\
capability_types:
  Hosting:
    properties:
      cpus: {type: integer, required: false}
group_types:
  Pool: {}
node_types:
  Machine:
    properties:
      rack: {type: integer, default: 0}
      zone: {type: string, default: z0}
      flags: {type: list, entry_schema: string, default: []}
    capabilities:
      host: Hosting
  App:
    properties:
      zone: {type: string, default: z0}
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}
"""


def _save(folder: Path, *parts: str | Iterable[str], name: str = "service.yaml") -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("".join(part) for part in parts), encoding="utf-8")
    return path


def host_sizes(hosts: int) -> list[tuple[int, int]]:
    """The CPUs and MB of each host. The first is the largest, so every filter has a match."""
    rng = random.Random(hosts)
    return [(64, 300_000)] + [(rng.randint(1, 64), memory) for memory in rng.sample(range(1_000, 300_000), hosts - 1)]


def demands(apps: int) -> list[tuple[int, int]]:
    rng = random.Random(-apps - 1)
    return [(rng.randint(1, 64), memory) for memory in rng.sample(range(1_000, 300_000), apps)]


def _hosts_and_software(nodes: int, folder: Path, requirement: Callable[[int], str]) -> Path:
    hosts = (
        f"""\
    host{number}:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties:
            num_cpus: {cpus}
            mem_size: {memory} MB
            disk_size: 100 GB
        os:
          properties:
            type: linux
            architecture: x86_64
"""
        for number, (cpus, memory) in enumerate(host_sizes(nodes // 2))
    )
    software = (
        f"    app{number}:\n      type: tosca.nodes.SoftwareComponent\n"
        f"      properties:\n        component_version: 1.{number % 50}.0\n{requirement(number)}"
        for number in range(nodes // 2)
    )
    return _save(folder, V13, "topology_template:\n  node_templates:\n", hosts, software)


def named(nodes: int, folder: Path) -> Path:
    """1.3, each application names its host"""
    return _hosts_and_software(nodes, folder, lambda number: f"      requirements:\n        - host: host{number}\n")


def fan_out(nodes: int, folder: Path) -> Path:
    """1.3, each application may run on any host"""
    return _hosts_and_software(nodes, folder, lambda number: "")


def _with_filters(nodes: int, folder: Path, wanted: list[tuple[int, int]], memory_test: str) -> Path:
    def requirement(number: int) -> str:
        cpus, memory = wanted[number]
        return f"""\
      requirements:
        - host:
            node: tosca.nodes.Compute
            node_filter:
              capabilities:
                - host:
                    properties:
                      - num_cpus: {{greater_or_equal: {cpus}}}
                      - mem_size: {{{memory_test}: {memory} MB}}
"""

    return _hosts_and_software(nodes, folder, requirement)


def filtered(nodes: int, folder: Path) -> Path:
    """1.3, each application has its own two-clause filter, which a quarter of the hosts pass"""
    return _with_filters(nodes, folder, demands(nodes // 2), "greater_or_equal")


def pinpointed(nodes: int, folder: Path) -> Path:
    """1.3, each application has its own two-clause filter, which one host passes"""
    return _with_filters(nodes, folder, host_sizes(nodes // 2), "equal")


def _machines(count: int) -> Iterable[str]:
    return (
        f"    m{n}: {{type: Machine, properties: {{rack: {n}, zone: z{n // 4}, flags: [f{n}, g{n % 7}]}}}}\n"
        for n in range(count)
    )


def _service_2_0(folder: Path, *templates: str | Iterable[str]) -> Path:
    return _save(folder, V20, TYPES_2_0, "service_template:\n  node_templates:\n", *templates)


def _apps_with(count: int, condition: Callable[[int], str]) -> Iterable[str]:
    return (
        f"    a{n}: {{type: App, properties: {{zone: z{n // 4}}}, requirements: [host: {{node_filter: {condition(n)}}}]}}\n"
        for n in range(count)
    )


def _target(name: str) -> str:
    return f"{{$get_property: [SELF, TARGET, {name}]}}"


def version_2(nodes: int, folder: Path) -> Path:
    """2.0, hosts named"""
    apps = (f"    a{n}: {{type: App, requirements: [host: m{n}]}}\n" for n in range(nodes // 2))
    return _service_2_0(folder, _machines(nodes // 2), apps)


def or_filters(nodes: int, folder: Path) -> Path:
    """filters with `$or`"""

    def condition(n: int) -> str:
        return f"{{$or: [$equal: [{_target('rack')}, {n}], $has_entry: [{_target('flags')}, f{n // 2}]]}}"

    return _service_2_0(folder, _machines(nodes // 2), _apps_with(nodes // 2, condition))


def source_filters(nodes: int, folder: Path) -> Path:
    """filters with values from the source"""
    condition = f"{{$equal: [{{$get_property: [SELF, SOURCE, zone]}}, {_target('zone')}]}}"
    return _service_2_0(folder, _machines(nodes // 2), _apps_with(nodes // 2, lambda n: condition))


def many_types(types: int, folder: Path) -> Path:
    """as many types as templates"""
    half = range(types // 2)
    return _save(
        folder,
        V20,
        "capability_types:\n",
        (f"  C{n}: {{properties: {{size: {{type: integer, default: {n}}}}}}}\n" for n in half),
        "node_types:\n",
        (f"  Provider{n}: {{capabilities: {{offer: C{n}}}}}\n" for n in half),
        (f"  User{n}: {{requirements: [need: {{capability: C{n}, count_range: [1, 1]}}]}}\n" for n in half),
        "service_template:\n  node_templates:\n",
        (f"    p{n}: {{type: Provider{n}}}\n    u{n}: {{type: User{n}}}\n" for n in half),
    )


def deep_inheritance(depth: int, folder: Path) -> Path:
    """one chain of derived types, each adding a property"""
    chain = (
        f"  T{n + 1}: {{derived_from: T{n}, properties: {{p{n}: {{type: integer, default: {n}}}}}}}\n"
        for n in range(depth)
    )
    service = f"service_template:\n  node_templates:\n    leaf: {{type: T{depth}}}\n    app: {{type: App}}\n"
    return _save(folder, V20, TYPES_2_0, "  T0: {derived_from: Machine}\n", chain, service)


def many_imports(files: int, folder: Path) -> Path:
    """one type in each imported file"""
    _save(folder, V20, TYPES_2_0, name="types/base.yaml")
    for n in range(files):
        _save(
            folder,
            V20,
            f"imports: [base.yaml]\nnode_types:\n  T{n}: {{derived_from: Machine}}\n",
            name=f"types/t{n}.yaml",
        )
    imports = (f"  - types/t{n}.yaml\n" for n in range(files))
    templates = (f"    n{n}: {{type: T{n}}}\n" for n in range(files))
    return _save(
        folder, V20, "imports:\n", imports, "service_template:\n  node_templates:\n    app: {type: App}\n", templates
    )


def property_chain(links: int, folder: Path) -> Path:
    """one chain of `$get_property`"""
    chain = (
        f"    m{n}: {{type: Machine, properties: {{zone: {{$get_property: [m{n + 1}, zone]}}}}}}\n"
        for n in range(links)
    )
    return _service_2_0(folder, chain, f"    m{links}: {{type: Machine}}\n")


def nested_groups(groups: int, folder: Path) -> Path:
    """groups nested in a chain, the outermost a target"""
    apps = (f"    a{n}: {{type: App, requirements: [host: g0]}}\n" for n in range(groups))
    nesting = (f"    g{n}: {{type: Pool, members: [m{n}, g{n + 1}]}}\n" for n in range(groups))
    return _service_2_0(folder, _machines(groups), apps, "  groups:\n", nesting, f"    g{groups}: {{type: Pool}}\n")


def large_csar(nodes: int, folder: Path) -> Path:
    """a CSAR with as many scripts, and a 200 MB image"""
    entry = named(nodes, folder)
    with zipfile.ZipFile(folder / "service.csar", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("TOSCA-Metadata/TOSCA.meta", "CSAR-Version: 2.0\nEntry-Definitions: service.yaml\n")
        archive.write(entry, "service.yaml")
        archive.writestr("disk.img", bytes(200_000_000))
        for n in range(nodes):
            archive.writestr(f"scripts/{n}.sh", "true\n")
    return folder / "service.csar"


def large_inventory(nodes: int, folder: Path) -> Path:
    """an inventory of files with ten nodes each"""
    _save(folder, V20, TYPES_2_0, name="types.yaml")
    head = "service_template:\n  node_templates:\n"
    for n in range(nodes // 10):
        _save(folder, V20, "imports: [../types.yaml]\n", head, _machines(10), name=f"inventory/offer{n}.yaml")
    apps = _apps_with(20, lambda n: f"{{$equal: [{_target('rack')}, {n % 10}]}}")
    return _save(folder, V20, "imports: [types.yaml]\n", head, apps)


def many_mistakes(nodes: int, folder: Path) -> Path:
    """a mistake in every template"""
    wrong = (
        f"    a{n}: {{type: App, requirements: [host: machine{n}]}}\n"
        f"    b{n}: {{type: App, requirements: [host: {{node_filter: {{$equal: [{_target('rack')}, -{n + 1}]}}}}]}}\n"
        f"    m{n}: {{type: Machine, properties: {{rak: {n}}}}}\n"
        for n in range(nodes // 3)
    )
    return _service_2_0(folder, wrong)


WIDE: tuple[Shape, ...] = (
    named,
    fan_out,
    version_2,
    or_filters,
    source_filters,
    many_types,
    deep_inheritance,
    many_imports,
    property_chain,
    nested_groups,
    large_csar,
    large_inventory,
    many_mistakes,
)

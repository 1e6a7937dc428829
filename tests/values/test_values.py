"""Data types, constraints and design-time functions."""

import json
import textwrap

import pytest

import tosca_potentials as tp

SERVICE_2_0 = """
tosca_definitions_version: tosca_2_0
imports: [profile: "org.oasis-open.simple:2.0"]
service_template:
  inputs:
    later: {type: string}
    sites: {type: list, entry_schema: string, default: [north, south]}
    release: {type: version, default: 1.10.0}
    noon: {type: timestamp, default: "2030-01-01T12:00:00Z"}
  node_templates:
    box:
      type: Compute
      capabilities: {host: {properties: {mem_size: 2 GB}}}
    app: {type: SoftwareComponent, requirements: [host: box]}
  outputs:
    result: {value: EXPRESSION}
"""
MEMORY = "{$get_property: [box, CAPABILITY, host, mem_size]}"


def output(service, expression):
    graph = tp.load(tp.Text(service.replace("EXPRESSION", expression)))
    return json.loads(tp.to_json(graph))["outputs"]["result"].get("value")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("{$concat: [a, 1.10, true]}", "a1.10true"),
        ("{$concat: [[1], [2, 3]]}", [1, 2, 3]),
        ("{$join: [$get_input: sites, '-']}", "north-south"),
        ("{$token: ['a:b/c', ':/', 2]}", "c"),
        ("{$length: [μs]}", 2),
        ("{$get_input: [sites, 1]}", "south"),
        ("{$union: [[1, 2], [2, true]]}", [1, 2, True]),
        ("{$intersection: [[1, 2, 2], [2, 3]]}", [2]),
        ("{$sum: [0.1, 0.2]}", 0.3),
        ("{$difference: [5, 7]}", -2),
        ("{$product: [2, 1.5]}", 3.0),
        ("{$quotient: [7, 2]}", 3.5),
        ("{$remainder: [7, 2]}", 1),
        ("[$round: [3.5], $round: [3.53], $floor: [-0.5], $ceil: [0.1]]", [3, 4, -1, 1]),
        (f"{{$sum: [{MEMORY}, 500 MB]}}", "2.5 GB"),
        (f"{{$product: [{MEMORY}, 3]}}", "6 GB"),
        (f"{{$less_than: [{MEMORY}, 2 GiB]}}", True),
        ("{$greater_than: [$get_input: release, 1.9.0]}", True),
        ("{$greater_than: [$get_input: release, 1.10.0.beta-2]}", True),
        ("{$equal: [$get_input: noon, '2030-01-01T13:00:00+01:00']}", True),
        ("[$matches: [abc, b], $matches: [abc, ^b]]", [True, False]),
        ("[$has_prefix: [abc, ab], $has_suffix: [[1, 2], [1]], $contains: [[1, 2, 3], [2, 3]]]", [True, False, True]),
        ("[$has_entry: [{a: 1}, 1], $has_key: [{a: 1}, b], $has_all_keys: [{a: 1}, [a]]]", [True, False, True]),
        (
            "[$has_all_entries: [[1], [1, 2]], $has_any_entry: [[1], [1, 2]], $has_any_key: [{a: 1}, [b]]]",
            [False, True, False],
        ),
        ("{$xor: [true, $not: [true]]}", True),
        ("{$or: [$equal: [$get_input: later, x], true]}", True),
        ("{$and: [$equal: [$get_input: later, x], false]}", False),
        ("{$not: [$equal: [$get_property: [app, component_version], '1.0']]}", True),
        ("{$get_property: [app, RELATIONSHIP, host, 0, CAPABILITY, mem_size]}", "2 GB"),
        ("{$get_property: [app, RELATIONSHIP, host, ALL, CAPABILITY, mem_size]}", ["2 GB"]),
        ("{$concat: [$get_input: [sites, 0], $get_input: later]}", {"$concat": ["north", {"$get_input": "later"}]}),
        ("{$vendor_function: [1]}", {"$vendor_function": [1]}),
        ("{$$literal: $$5, {$concat: [a, b]}: 1}", {"$literal": "$5", "ab": 1}),
        ("[.inf, 0x10, 0o10, 010, no, ~]", [".inf", 16, 8, 10, "no", None]),
    ],
)
def test_functions_of_2_0(expression, expected):
    assert output(SERVICE_2_0, expression) == expected


SERVICE_1_X = """
tosca_definitions_version: tosca_simple_yaml_1_0
topology_template:
  node_templates:
    box:
      type: tosca:Compute
      capabilities: {host: {properties: {num_cpus: 4, mem_size: 1 gb}}}
    dbms: {type: DBMS, properties: {port: 5432, admin_credential: {token: abc}}}
    data: {type: Database, artifacts: {dump: dump.sql}}
  outputs:
    result: {value: EXPRESSION}
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("{get_property: [box, host, mem_size]}", "1 gb"),
        ("{get_property: [data, host, port]}", 5432),
        ("{get_property: [dbms, host, num_cpus]}", 4),
        ("{get_property: [dbms, admin_credential]}", {"token_type": "password", "token": "abc"}),
        (
            "{get_attribute: [box, endpoint, ip_address]}",
            {"$get_attribute": ["box", "CAPABILITY", "endpoint", "ip_address"]},
        ),
        (
            "{get_attribute: [data, HOST, public_address]}",
            {
                "$get_attribute": [
                    "data",
                    "RELATIONSHIP",
                    "host",
                    "TARGET",
                    "RELATIONSHIP",
                    "host",
                    "TARGET",
                    "public_address",
                ]
            },
        ),
        (
            "{get_operation_output: [data, Standard, create, id]}",
            {"$get_operation_output": ["data", "Standard", "create", "id"]},
        ),
        ("{get_artifact: [data, dump]}", {"$get_artifact": ["data", "dump"]}),
        ("$HOME", "$HOME"),
    ],
)
def test_functions_of_1_x_take_2_0_spelling(expression, expected):
    assert output(SERVICE_1_X, expression) == expected


@pytest.mark.parametrize(
    ("definition", "good", "bad"),
    [
        ("type: integer, constraints: [in_range: [1, UNBOUNDED]]", "99", "0"),
        ("type: float, constraints: [less_than: 1]", "0.5", "1"),
        ("type: string, constraints: [pattern: '[a-z]+']", "abc", "abc1"),
        ("type: string, constraints: [min_length: 2, max_length: 3]", "ab", "abcd"),
        ("type: string, constraints: [valid_values: [1.10, 2]]", "'1.10'", "'1.1'"),
        ("""type: json, constraints: [schema: '{"required": ["a"]}']""", """'{"a": 1}'""", "'{}'"),
        ("type: version, constraints: [greater_than: 1.9]", "'1.10'", "'1.9'"),
        ("type: timestamp, constraints: [less_than: 2030-01-01]", "2029-12-31 23:00:00", "2029-12-31T23:00:00-02:00"),
        ("type: timestamp", "2028-02-29", "2030-02-29"),
        ("type: range, constraints: [in_range: [1, 10]]", "[2, 10]", "[2, UNBOUNDED]"),
        ("type: range", "[2, 2]", "[3, 2]"),
        ("type: scalar-unit.time, constraints: [equal: 1 h]", "60 m", "1 d"),
        ("type: scalar-unit.bitrate, constraints: [greater_than: 1 Mbps]", "1 MBps", "1 Mbps"),
        ("type: scalar-unit.size", "1GiB", "1024"),
        ("type: boolean", "True", "1"),
        ("type: integer", "9223372036854775807", "99999999999999999999"),
        ("type: list, entry_schema: PortDef, constraints: [length: 1]", "[80]", "[0]"),
        ("type: map, key_schema: {type: string, constraints: [length: 1]}, entry_schema: integer", "{a: 1}", "{ab: 1}"),
        ("type: PortSpec", "{source: 1}", "{protocol: ftp}"),
    ],
)
def test_types_and_constraints(definition, good, bad):
    def report(value):
        text = f"""
            tosca_definitions_version: tosca_simple_yaml_1_3
            node_types: {{Holder: {{properties: {{held: {{{definition}}}}}}}}}
            topology_template: {{node_templates: {{holder: {{type: Holder, properties: {{held: {value}}}}}}}}}
        """
        return tp.validate(tp.Text(textwrap.dedent(text)), strict=True)

    assert report(good).diagnostics == ()
    assert len(report(bad).errors) == 1


@pytest.mark.parametrize(("low", "codes"), [(1, []), (9, ["constraint-violated", "constraint-violated"])])
def test_clauses_may_read_each_other(low, codes):
    text = f"""
        tosca_definitions_version: tosca_2_0
        node_types:
          Span:
            properties:
              low: {{type: integer, validation: {{$less_than: [$value, $get_property: [SELF, high]]}}}}
              high: {{type: integer, default: 5, validation: {{$greater_than: [$value, $get_property: [SELF, low]]}}}}
        service_template:
          node_templates:
            span: {{type: Span, properties: {{low: {low}}}}}
    """
    assert [each.code for each in tp.validate(tp.Text(textwrap.dedent(text))).diagnostics] == codes


def test_values_are_python_objects_that_compare_by_meaning():
    graph = tp.load(tp.Text(SERVICE_2_0.replace("EXPRESSION", "{$get_input: later}")))
    memory = graph.nodes["box"].capabilities["host"].properties["mem_size"]
    assert (str(memory), memory.amount, memory == memory.like("2000 MB")) == ("2 GB", 2_000_000_000, True)
    assert isinstance(graph.inputs["release"], tp.Version)
    assert graph.outputs["result"].waits[0].name == "later"


@pytest.mark.parametrize(("entry", "complaints"), [("string", []), ("Address", ["an entry of output 'all'"])])
def test_a_path_that_fans_out_twice_gives_one_flat_list(entry, complaints):
    text = f"""
tosca_definitions_version: tosca_2_0
data_types: {{Address: {{properties: {{host: {{type: string}}}}}}}}
capability_types: {{Api: {{}}}}
node_types:
  Server: {{capabilities: {{api: Api}}, attributes: {{ip: {{type: string}}}}}}
  Client: {{requirements: [api: Api]}}
service_template:
  inputs: {{links: {{type: integer}}}}
  node_templates:
    server: {{type: Server, count: 3}}
    client: {{type: Client, count: 2, requirements: [api: {{count: {{$get_input: links}}}}]}}
  outputs:
    all:
      type: list
      entry_schema: {entry}
      value: {{$get_attribute: [client, ALL, RELATIONSHIP, api, ALL, TARGET, ip]}}
"""
    assert [each.message.partition(" must")[0] for each in tp.validate(tp.Text(text)).errors] == complaints

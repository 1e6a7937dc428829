tosca_definitions_version: tosca_2_0

profile: potentials:1.0

description: The policies that the planner enforces, and the wishes that rank existing nodes.

dsl_definitions:
  via: &via
    description: The requirements that lead from a member to its machine. By default, the hosting ones.
    type: list
    entry_schema: string
    required: false
  domain: &domain
    strict:
      description: A rule that is not strict may be broken, as little as possible.
      type: boolean
      default: true
    property:
      description: A domain is one value of this property, on the nearest instance of the chain that has it.
      type: string
      required: false
    node_type:
      description: A domain is the nearest instance of this type in the chain.
      type: string
      required: false
    via: *via
  others: &others
    description: Templates, groups or node types.
    type: list
    entry_schema: string

data_types:
  Size:
    description: An amount of memory or storage, comparable with 1.3's scalar-unit.size.
    derived_from: scalar
    units: {B: 1}
    prefixes:
      {"": 1, k: 1000, Ki: 1024, M: 1000000, Mi: 1048576, G: 1000000000, Gi: 1073741824, T: 1000000000000, Ti: 1099511627776}
  Limit:
    description: A number, or an amount in the units of the property that it limits, such as 12 GB.
    derived_from: float
    metadata: {units: any}
  Ranked:
    description: The acceptable values, each with its rank. 1 is best, and ties are allowed.
    derived_from: map
    entry_schema: {type: integer, validation: {$greater_or_equal: [$value, 1]}}
  AtLeast:
    description: A candidate below the acceptable number is out; one below the preferred number has a penalty of 1.
    properties:
      preferred_min: {type: float, required: false}
      acceptable_min: {type: float, required: false}
  SizeAtLeast:
    description: AtLeast, for sizes.
    properties:
      preferred_min: {type: Size, required: false}
      acceptable_min: {type: Size, required: false}
  Features:
    description: How much each feature is wanted. One of degree 1.0 is a must; the others add their degree as a penalty.
    derived_from: map
    entry_schema: {type: float, validation: {$and: [$greater_or_equal: [$value, 0], $less_or_equal: [$value, 1]]}}

policy_types:
  Scale:
    description: The range of instances of each target template.
    properties:
      min: {type: integer, default: 0, validation: {$greater_or_equal: [$value, 0]}}
      max: {type: integer, required: false, validation: {$greater_or_equal: [$value, 0]}}
  Cost:
    description: What one instance of each target costs, as a number or as the name of the property that holds it.
    properties:
      per_instance: {type: float, required: false, validation: {$greater_or_equal: [$value, 0]}}
      property: {type: string, required: false}
  Colocate:
    description: All members are in one domain.
    properties: *domain
  Separate:
    description: No domain holds more than max_per_domain members.
    properties:
      <<: *domain
      max_per_domain: {type: integer, default: 1, validation: {$greater_or_equal: [$value, 1]}}
  Avoid:
    description: A domain that holds a member holds at most max_per_domain of the others. Members may share a domain.
    properties:
      <<: *domain
      others: *others
      max_per_domain: {type: integer, default: 0, validation: {$greater_or_equal: [$value, 0]}}
  Beside:
    description: Each member's domain holds at least one of the others, other than itself.
    properties:
      <<: *domain
      others: *others
  Budget:
    description: The sum of a property of the members, or else of their cost, is at most max. No targets means the whole plan.
    properties:
      max: {type: Limit}
      property: {type: string, required: false}
  Prefer:
    description: Each member's chain should include one of these templates or groups, the best ranked first.
    properties:
      nodes: {type: Ranked}
      strict:
        description: When strict, a chain with none of the nodes is forbidden.
        type: boolean
        default: false
      via: *via
  Reserve:
    description: The targets directly host only instances that are in `for` and that have all the `traits`.
    properties:
      for: {type: list, entry_schema: string, required: false}
      traits: {type: list, entry_schema: string, required: false}
      via: *via

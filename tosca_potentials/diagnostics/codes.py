"""Every diagnostic code and how grave it is. docs/diagnostics.md explains each one."""

from typing import Literal

Kind = Literal["mistake", "departure", "extension", "advice"]
"""A mistake is always an error. A departure or an extension is one under `--strict`. Advice never is."""

_MISTAKES = """
    internal-error unreadable-file not-tosca yaml-syntax encoding limit-exceeded duplicate-key unsupported-tag
    invalid-csar import-failed unknown-version wrong-shape missing-keyname misspelt-keyname conflicting-keynames
    duplicate-name unknown-type ambiguous-type invalid-type illegal-refinement cycle
    unknown-property unknown-attribute unknown-capability unknown-requirement unknown-interface unknown-operation
    unknown-artifact unknown-input unknown-output unknown-node unknown-repository unknown-workflow unknown-step
    missing-property missing-input fixed-value wrong-type invalid-value constraint-violated
    invalid-function invalid-path ambiguous-lookup invalid-member invalid-mapping requirement-count
    invalid-allocation unsatisfied-requirement unsatisfied-selection
    invalid-policy contradictory-rules cannot-plan invalid-plan unknown-instance
    instance-count relationship-count not-a-potential capacity-exceeded rule-broken hosting-cycle plan-mismatch unmet-condition
    missing-file hash-mismatch invalid-manifest invalid-signature untrusted-package
    unknown-flavour invalid-flavour unknown-level unknown-aspect unknown-delta invalid-level several-images
"""
_DEPARTURES = """
    repeated-key version-not-first missing-version nonstandard-version vendor-keyname keyname-of-other-version
    empty-keyname list-for-map map-for-list single-for-list non-string-name non-string-metadata unanchored-definition
    import-form import-from-entry type-not-imported non-normative-type type-of-other-version redefined-type
    redefined-normative-type redefined-repository missing-entry-schema loose-schema loose-refinement loose-definition
    number-as-string quoted-value loose-boolean version-as-number loose-version loose-timestamp null-value
    loose-function-type unit-case unsigned-integer function-of-other-version loose-argument vendor-form
    repeated-as-alternatives default-occurrences-exceeded undeclared-interface undeclared-operation
    shadowed-name undeclared-repository undeclared-mapping
    profile-with-service missing-description csar-form loose-path unlisted-source undeclared-input
    copy-of-copy imported-topology unfit-target loose-mapping incomplete-relationship missing-prefix
    no-default-level omitted-capability
"""
_EXTENSIONS = "extension"
_ADVICE = """
    unused-type-mistakes unsatisfied-optional unknown-directive unknown-function repeated-metadata
    no-substitute empty-inventory no-targets unpriced relationship-cycle soft-rule-broken unverified excluded unplaced
    missing-artifact inconsistent-scaling unconnected-cp protocol-mismatch too-little-memory several-packages
"""

_BY_KIND: dict[Kind, str] = {
    "mistake": _MISTAKES,
    "departure": _DEPARTURES,
    "extension": _EXTENSIONS,
    "advice": _ADVICE,
}
KINDS: dict[str, Kind] = {code: kind for kind, codes in _BY_KIND.items() for code in codes.split()}

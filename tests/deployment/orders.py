"""Asks the JSON of steps what must come before what. An order is reachability through `after`."""

import json
from graphlib import TopologicalSorter
from itertools import pairwise

import tosca_potentials as tp


class Steps:
    """A node's step is called "web_0 create", and a relationship's "web_0>db_0 add_target"."""

    def __init__(self, document):
        self.document, self.named, self.earlier = document, {}, {}
        by_id = {step["id"]: step for step in document["steps"]}
        assert len(by_id) == len(document["steps"])
        for key in TopologicalSorter({key: step["after"] for key, step in by_id.items()}).static_order():
            step = by_id[key]
            self.earlier[key] = set(step["after"]).union(*(self.earlier[other] for other in step["after"]))
            target = f">{step['relationship']['target']}" if step["relationship"] else ""
            self.named[f"{step['instance']}{target} {step['operation'].split('.')[-1]}"] = step

    def __getitem__(self, name):
        return self.named[name]

    def ordered(self, *names):
        return all(self[first]["id"] in self.earlier[self[second]["id"]] for first, second in pairwise(names))

    def side_by_side(self, one, other):
        return not self.ordered(one, other) and not self.ordered(other, one)

    def of(self, instance):
        """The operations of the node itself."""
        return {name.split()[1] for name in self.named if name.split()[0] == instance}


def order_of(steps):
    return Steps(json.loads(tp.to_json(steps)))


def random_order(steps, random):
    """Creates as early and deletes as late as it may, which is the worst for every limit, but for some chance."""
    finished, waiting, chance = set(), list(steps), random.choice([0, 0.2, 1])
    while waiting:
        ready = [step for step in waiting if finished.issuperset(step.after)]
        eager = [step for step in ready if step.operation != "Standard.delete"]
        step = random.choice(eager if eager and random.random() >= chance else ready)
        waiting.remove(step)
        finished.add(step.id)
        yield step

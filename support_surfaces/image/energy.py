"""A CRF energy over lattice cells, and its two solvers: mean-field and graph-cut expansion moves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from support_surfaces.core.errors import import_extra
from support_surfaces.core.jit import kernel
from support_surfaces.image.photo import Floats, Indices, softmax

ITERATIONS = 4
_MOST_SWEEPS = 10


@dataclass(frozen=True)
class Energy:
    """Unary costs, a Potts cost for each edge whose ends differ, and one for each clique that is not of one label."""

    unary: Floats  # (cells, classes)
    first: Indices
    second: Indices
    edge_costs: Floats
    cliques: Indices  # the clique of each cell
    clique_costs: Floats

    def of(self, labels: Indices) -> float:
        unary = self.unary[np.arange(len(labels)), labels].sum(dtype=np.float64)
        edges = self.edge_costs[labels[self.first] != labels[self.second]].sum(dtype=np.float64)
        return float(unary + edges + self.clique_costs[self._mixed(labels)].sum(dtype=np.float64))

    def _mixed(self, labels: Indices) -> Indices:
        member = np.zeros(len(self.clique_costs), labels.dtype)
        member[self.cliques] = labels
        return np.bincount(self.cliques, labels != member[self.cliques], len(member)) > 0

    def mean_field(self, dense: Callable[[Floats], Floats] | None = None) -> Floats:
        """Each cell's scores, whose softmax is its marginal. `dense` turns marginals into further support."""
        scores = -self.unary
        for _ in range(ITERATIONS):
            marginals = softmax(scores)
            scores = dense(marginals) - self.unary if dense else -self.unary
            _add_edge_support(scores, marginals, self.first, self.second, self.edge_costs)
            _add_clique_support(scores, marginals, self.cliques, self.clique_costs)
        return scores

    def graph_cut(self) -> Indices:
        """A labelling that no expansion move improves."""
        *_, labels = self.moves(self.unary.argmin(axis=1))
        return labels

    def moves(self, labels: Indices) -> Iterator[Indices]:
        """The labels after each move, class by class, until a whole round of moves changes nothing."""
        classes, settled = self.unary.shape[1], 0
        for move in range(_MOST_SWEEPS * classes):
            moved = self.expand(labels, move % classes)
            settled = settled + 1 if np.array_equal(moved, labels) else 1
            labels = moved
            yield labels
            if settled == classes:
                return

    def expand(self, labels: Indices, label: int) -> Indices:
        """The best labelling in which every cell keeps its label or takes `label`. The sink's side takes it."""
        graph = import_extra("maxflow", "graphcut").Graph[float]()
        cells = graph.add_nodes(len(labels))
        keeping = self.unary[cells, labels].astype(np.float64)
        taking = self.unary[:, label].astype(np.float64)

        # An edge's four costs, as two unary terms and one arc (Kolmogorov and Zabih).
        a, b = labels[self.first], labels[self.second]
        costs = self.edge_costs.astype(np.float64)
        neither, first_only, second_only = costs * (a != b), costs * (b != label), costs * (a != label)
        taking += np.bincount(self.first, first_only - neither, len(cells))
        taking -= np.bincount(self.second, first_only, len(cells))
        _connect(graph, self.first, self.second, first_only + second_only - neither)

        # A clique earns its cost back if all of it takes the label, or if it was of one label and none of it does.
        all_take, none_take = graph.add_nodes(2 * len(self.clique_costs)).reshape(2, -1)
        costs = self.clique_costs.astype(np.float64)
        open_ = labels != label
        whole = costs * ~self._mixed(labels)
        graph.add_grid_tedges(all_take, 0, costs)
        graph.add_grid_tedges(none_take, whole, 0)
        _connect(graph, cells[open_], all_take[self.cliques[open_]], costs[self.cliques[open_]])
        _connect(graph, none_take[self.cliques[open_]], cells[open_], whole[self.cliques[open_]])

        graph.add_grid_tedges(cells, taking, keeping)
        graph.maxflow()
        return np.where(graph.get_grid_segments(cells), label, labels)


def _connect(graph: Any, stays: Indices, moves: Indices, costs: Floats) -> None:
    """Charge `costs` where the first node is on the source's side and the second on the sink's."""
    if len(costs):
        graph.add_edges(stays, moves, costs, np.zeros_like(costs))


@kernel
def _add_edge_support(scores: Floats, marginals: Floats, first: Indices, second: Indices, costs: Floats) -> None:
    for edge in range(len(costs)):
        a, b, cost = np.uint32(first[edge]), np.uint32(second[edge]), costs[edge]
        for label in range(scores.shape[1]):
            scores[a, label] += cost * marginals[b, label]
            scores[b, label] += cost * marginals[a, label]


@kernel
def _add_clique_support(scores: Floats, marginals: Floats, cliques: Indices, costs: Floats) -> None:
    """A label saves a cell the clique's cost when all the other members have it."""
    together = np.ones((len(costs), scores.shape[1]))
    for cell in range(len(cliques)):
        for label in range(scores.shape[1]):
            # The floor keeps the product clear of denormal numbers, which are slow.
            product = together[cliques[cell], label] * (marginals[cell, label] + 1e-9)
            together[cliques[cell], label] = max(product, 1e-30)
    for cell in range(len(cliques)):
        for label in range(scores.shape[1]):
            scores[cell, label] += (
                costs[cliques[cell]] * together[cliques[cell], label] / (marginals[cell, label] + 1e-9)
            )

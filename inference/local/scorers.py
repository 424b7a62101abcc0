"""Two ways to get next-token logits after prompts and their branches: a token tree, or plainly.

The token tree has a node for each distinct prefix, so tokens that prompts or branches share are
computed once. The plain scorer runs each whole sequence, and is the reference for all faster paths.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from inference.answers.walk import Branch
from inference.local.kernels.blocks import finishing_only
from inference.local.kernels.cpu import in_place
from inference.local.kernels.tree_attention import KeyValueStore, TreeStep, check_layers

_PLAIN_BLOCKS = ("llama", "mistral", "qwen2", "qwen3", "smollm3")

Request = tuple[int, Branch]
"""A prompt's position in the batch, and a branch after it."""
NewNodes = dict[int, list[tuple[int, Branch]]]
"""The nodes that a pass adds, by prompt, each with the branch that it ends."""


class Scorer(Protocol):
    """A source of next-token logits for one batch of prompts, and for branches after them."""

    tokens_computed: int

    def start(self, *, every_token: bool = False) -> Tensor:
        """Return the logits after each prompt, or every token computed, as [row, vocabulary].

        Call this once, before anything else.
        """

    @property
    def places(self) -> Sequence[Sequence[int]]:
        """The positions of each prompt's tokens among those that `start` computed."""

    def extend(self, requests: Sequence[Request]) -> Tensor:
        """Return the logits after each branch, as [request, vocabulary].

        Each branch is one token longer than one that was asked for before.
        """


def plain_pass(
    model: PreTrainedModel, sequences: Sequence[Sequence[int]], every_token: bool, **options: Any
) -> tuple[Tensor, Any]:
    """Run sequences of one length through the model's ordinary forward pass.

    Return the logits after each sequence, or after every token, as [row, vocabulary], and the
    model's whole output.
    """
    ids = torch.tensor(sequences, device=model.device)
    kept = ids.shape[1] if every_token else 1
    # Unless their states are asked for, Gemma 4's upper blocks see only the kept tokens.
    output = model(input_ids=ids, logits_to_keep=kept, output_hidden_states=True, **options)
    return output.logits[:, -kept:].flatten(0, 1).clone(), output


def packed_pass(
    model: PreTrainedModel, tokens: list[int], positions: list[int], read: Sequence[int], step: Any
) -> Tensor:
    """Run tokens as one packed sequence, and return the logits at `read`, as [row, vocabulary].

    `step` tells the tree's attention what each token may see.
    """
    with in_place(model):
        logits: Tensor = model(
            input_ids=torch.tensor([tokens], device=model.device),
            position_ids=torch.tensor([positions], device=model.device),
            # Not a tensor, which accelerate would move to the first GPU, away from the states.
            logits_to_keep=np.array(read),
            use_cache=False,
            tree_step=step,
        ).logits[0]
    return logits


class PlainScorer:
    """A `Scorer` that runs whole sequences, with no cache, padding or packing."""

    def __init__(self, model: PreTrainedModel, prompts: Sequence[Sequence[int]]) -> None:
        self._model = model
        self._prompts = prompts
        self.tokens_computed = 0

    def start(self, *, every_token: bool = False) -> Tensor:
        """Return the logits after each prompt, or after every token, as [row, vocabulary]."""
        return self.extend([(row, ()) for row in range(len(self._prompts))], every_token)

    @property
    def places(self) -> list[range]:
        """The positions of each prompt's tokens among those that `start` computed."""
        return [range(*ends) for ends in pairwise(accumulate(map(len, self._prompts), initial=0))]

    @torch.inference_mode()
    def extend(self, requests: Sequence[Request], every_token: bool = False) -> Tensor:
        """Return the logits after each branch, or after every token, as [row, vocabulary]."""
        logits = []
        for _, group in groupby(requests, key=lambda r: len(self._prompts[r[0]]) + len(r[1])):
            same_length = list(group)
            for first in range(0, len(same_length), 8):
                logits.append(self._forward(same_length[first : first + 8], every_token))
        return torch.cat(logits)

    def _forward(self, requests: Sequence[Request], every_token: bool) -> Tensor:
        sequences = [[*self._prompts[row], *branch] for row, branch in requests]
        self.tokens_computed += sum(map(len, sequences))
        return plain_pass(self._model, sequences, every_token, use_cache=False)[0]


@dataclass
class TreeRow:
    """The nodes that one prompt can see: the prompt's tokens, then those of its branches."""

    nodes: list[int]
    prompt_length: int
    branches: dict[Branch, list[int]] = field(default_factory=lambda: {(): []})
    """The positions in `nodes` of each branch's tokens."""


class TreeScorer:
    """A `Scorer` that computes each distinct prefix once. The model must use tree attention."""

    def __init__(self, model: PreTrainedModel, prompts: Sequence[Sequence[int]]) -> None:
        self._model = model
        self._prompts = prompts
        self.store = KeyValueStore()
        self._tokens: list[int] = []
        self._positions: list[int] = []
        self._children: dict[tuple[int, int], int] = {}
        """The node of each token after each node. -1 is the root."""
        self._rows: list[TreeRow] = []
        self._computed = 0
        self._skipped_layers = 0
        self.tokens_computed = 0

    def continued(self, prompts: Sequence[Sequence[int]]) -> "TreeScorer":
        """Return a scorer of longer prompts, which computes only what this one has not.

        Both share one store. So each continuation must be done with before the next one starts,
        and this scorer must not be extended any more.
        """
        later = TreeScorer(self._model, prompts)
        later.store, later._computed, later._children = (
            self.store,
            self._computed,
            {**self._children},
        )
        later._tokens, later._positions = [*self._tokens], [*self._positions]
        return later

    def start(self, *, every_token: bool = False) -> Tensor:
        """Return the logits after each prompt, or after every node, as [row, vocabulary]."""
        new = self._merge_prompts()
        last = [row.nodes[-1] for row in self._rows]
        return self._forward(new, read=range(len(self._tokens)) if every_token else last)

    def start_from(self, firsts: Sequence[int]) -> tuple[Tensor, list[list[int]]]:
        """Start, and read only each prompt's tokens from its place in `firsts` on.

        Return the logits as [row, vocabulary], and the rows of each prompt's tokens.
        """
        new = self._merge_prompts()
        wanted = [row.nodes[first:] for row, first in zip(self._rows, firsts, strict=True)]
        read = sorted({node for nodes in wanted for node in nodes})
        row_of = {node: row for row, node in enumerate(read)}
        return self._forward(new, read), [[row_of[node] for node in nodes] for nodes in wanted]

    def _merge_prompts(self) -> NewNodes:
        children, new = self._children, NewNodes()
        for row, prompt in enumerate(self._prompts):
            nodes, node = [], -1
            for position, token in enumerate(prompt):
                # A prompt's last token is read, and the logits of an earlier pass are gone.
                least = self._computed if position == len(prompt) - 1 else 0
                if children.get((node, token), -1) < least:
                    children[node, token] = self._add(token, position)
                    new.setdefault(row, []).append((children[node, token], ()))
                node = children[node, token]
                nodes.append(node)
            self._rows.append(TreeRow(nodes, len(nodes)))
        return new

    @property
    def places(self) -> list[list[int]]:
        """The nodes of each prompt's tokens."""
        return [row.nodes[: row.prompt_length] for row in self._rows]

    def extend(self, requests: Sequence[Request]) -> Tensor:
        """Return the logits after each branch, as [request, vocabulary]."""
        new: NewNodes = {}
        for index, branch in requests:
            row = self._rows[index]
            before = row.branches[branch[:-1]]
            row.branches[branch] = [*before, len(row.nodes)]
            row.nodes.append(self._add(branch[-1], row.prompt_length + len(branch) - 1))
            parent = row.nodes[before[-1] if before else row.prompt_length - 1]
            self._children.setdefault((parent, branch[-1]), row.nodes[-1])
            new.setdefault(index, []).append((row.nodes[-1], branch))
        return self._forward(new, read=range(self._computed, len(self._tokens)))

    def _add(self, token: int, position: int) -> int:
        self._tokens.append(token)
        self._positions.append(position)
        return len(self._tokens) - 1

    @torch.inference_mode()
    def _forward(self, new: NewNodes, read: Sequence[int]) -> Tensor:
        first, step = self._computed, self._lay_out(new)
        rows = [node - first for node in read]
        logits = packed_pass(self._model, self._tokens[first:], self._positions[first:], rows, step)
        check_layers(step, self._model.config.get_text_config(), self._skipped_layers)
        self._computed = len(self._tokens)
        self.tokens_computed += self._computed - first
        return logits

    def _lay_out(self, new: NewNodes) -> TreeStep:
        """Group the new nodes by prompt, and work out which nodes each of them may see."""
        first, positions = self._computed, np.array(self._positions, dtype=np.int32)
        most_queries = _group_size([len(nodes) for nodes in new.values()])
        groups = [
            (index, nodes[start : start + most_queries])
            for index, nodes in new.items()
            for start in range(0, len(nodes), most_queries)
        ]
        # A group gets the keys of its prompt, and of only those branches that its nodes lie on.
        on_branches = [
            sorted({place for _, branch in nodes for place in self._rows[index].branches[branch]})
            for index, nodes in groups
        ]
        lengths = [self._rows[index].prompt_length for index, _ in groups]
        most_keys = max(
            length + len(more) for length, more in zip(lengths, on_branches, strict=True)
        )
        queries = np.empty((len(groups), most_queries), dtype=np.int64)
        keys = np.empty((len(groups), most_keys), dtype=np.int64)
        visible = np.zeros((len(groups), most_queries, most_keys), dtype=bool)
        unpack = np.empty(len(self._tokens) - first, dtype=np.int64)
        for group, (index, nodes) in enumerate(groups):
            row = self._rows[index]
            queries[group] = _padded([node for node, _ in nodes], most_queries)
            columns = {place: at for at, place in enumerate(on_branches[group], row.prompt_length)}
            seen = row.nodes[: row.prompt_length] + [row.nodes[place] for place in columns]
            keys[group] = _padded(seen, most_keys)
            visible[group, :, : row.prompt_length] = True
            for query, (node, branch) in enumerate(nodes):
                unpack[node - first] = group * most_queries + query
                if branch:
                    visible[group, query, [columns[place] for place in row.branches[branch]]] = True
        distance = positions[queries][:, :, None] - positions[keys][:, None, :]
        arrays = (queries - first, keys, np.where(visible, distance, -1), unpack)
        return TreeStep(self.store, first, *map(torch.from_numpy, arrays))


class AnswerScorer(TreeScorer):
    """A tree scorer whose last block finishes only the tokens that are read, in common families."""

    def _forward(self, new: NewNodes, read: Sequence[int]) -> Tensor:
        if self._computed or self._model.config.model_type not in _PLAIN_BLOCKS:
            return super()._forward(new, read)
        with finishing_only(self._model, read):
            return super()._forward(new, read)


def _group_size(sizes: list[int]) -> int:
    """Return the number of queries in a group, given each prompt's number of new nodes.

    The first prompt brings the shared start too. It is cut in two, or all groups would be that
    long.
    """
    *others, largest = sorted(sizes)
    return max(*others, (largest + 1) // 2) if others else largest


def _padded(values: list[int], length: int) -> list[int]:
    return values + values[-1:] * (length - len(values))

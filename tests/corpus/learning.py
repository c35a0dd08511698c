"""Fits the three sets of weights: which fact is meant, how claims are worded, and the trees."""

import hashlib
from collections import Counter, defaultdict

import lightgbm
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from statecheck.scoring.model import WORDING

FOLDS = 5
WRONG_REPLIES = 0.1  # the share of traffic for which scores are calibrated
LEAST_APPS = 10  # a word that fewer apps have is of their domain, not of the language
TREES = {
    "objective": "binary",
    "learning_rate": 0.09,
    "num_leaves": 24,
    "max_depth": 7,
    "min_data_in_leaf": 45,
    "feature_fraction": 0.18,
    "lambda_l2": 5,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 2,
    "seed": 1,
    "verbose": -1,
}
ROUNDS = 260
RAISING = (WORDING, "undoubted", "fit", "fit_share", "lead_over_agreeing", "held_before", "was_true")
# In log odds. The grammar's doubts were each made for a kind of sentence that the corpus may lack.
PRIOR = {"undoubted": 2.0, "later_proposed": -2.0, "name_too_far": -1.5}
LOWERING = (
    "leftovers_above",
    "leftovers",
    "leftovers_before",
    "mismatches_beside",
    "mismatches_before",
    "in_prompt",
    "from_sentence",
)


def fit_weights(choices):
    """A conditional logit over each value's facts and "none of them"."""
    options = [option for c in choices for option in (*c.pairs, {f"none {c.sort}": 1})]
    meant = np.array([flag for c in choices for flag in (*c.meant, not any(c.meant))], float)
    sizes = np.array([len(choice.pairs) + 1 for choice in choices])
    starts, vectorizer = np.cumsum(sizes) - sizes, DictVectorizer()
    matrix = vectorizer.fit_transform(options)

    def loss(weights):
        fits = matrix @ weights
        odds = np.exp(fits - np.repeat(np.maximum.reduceat(fits, starts), sizes)) + 1e-300
        every, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * meant, starts)
        slope = odds / np.repeat(every, sizes) - odds * meant / np.repeat(right, sizes)
        return np.log(every / right).sum() + weights @ weights / 2, matrix.T @ slope + weights

    found = minimize(loss, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B").x
    named = zip(vectorizer.feature_names_, found, strict=True)
    return {name: round(float(weight), 3) for name, weight in named if not name.startswith("none ")}


class Learner:
    """Everything that sets a threshold is scored by a model that was trained without its app."""

    def __init__(self, examples, costs):
        """`costs` says how much a false alarm in each group counts."""
        self.owners = [example for example in examples for _ in example.rows]
        self.rows = [row for example in examples for row in example.rows]
        self.wrong = np.array([example.sort != "right" for example in self.owners])
        self.folds = np.array([hashlib.sha256(e.app.encode()).digest()[1] % FOLDS for e in self.owners])
        self.weights = np.array([_weight(example, costs) for example in self.owners])
        counts = Counter(example.sort == "right" for example in examples)
        share = counts[True] / counts[False] * WRONG_REPLIES / (1 - WRONG_REPLIES)
        self.natural_mix = np.array([share / len(e.rows) if e.sort != "right" else 1 for e in self.owners])
        self.wording, unseen = self._learn_wording()
        self.vectorizer = DictVectorizer(sparse=False, dtype=np.float32)
        rows = zip(self.rows, unseen, strict=True)
        self.matrix = self.vectorizer.fit_transform(row.features | {WORDING: odds} for row, odds in rows)
        self.start = np.array(
            [sum(w for name, w in PRIOR.items() if name in row.features) for row in self.rows]
        )
        raw = self.start + self._across_folds(
            lambda train, test: self._boost(train).predict(self.matrix[test], raw_score=True)
        )
        scaling = LogisticRegression(C=100).fit(raw[:, None], self.wrong, sample_weight=self.natural_mix)
        self.slope, self.offset = float(scaling.coef_[0, 0]), float(scaling.intercept_[0])
        self.scores = expit(raw * self.slope + self.offset)

    def prior(self):
        return {name: round(weight * self.slope, 3) for name, weight in PRIOR.items()}

    def trees(self):
        self.booster = self._boost(np.ones(len(self.rows), bool))
        dumped = self.booster.dump_model()["tree_info"]
        return [round(self.offset, 3), *(self._tree(tree["tree_structure"]) for tree in dumped)]

    def _tree(self, node):
        if "leaf_value" in node:
            return round(node["leaf_value"] * self.slope, 3)
        name = self.vectorizer.feature_names_[node["split_feature"]]
        threshold, mean = round(node["threshold"], 4), round(node["internal_value"] * self.slope, 2)
        if node["threshold"] < 0:  # rounding must not carry zero across it
            threshold = min(threshold, -0.0001)
        return [name, threshold, mean, self._tree(node["left_child"]), self._tree(node["right_child"])]

    def _across_folds(self, predict):
        found = np.zeros(len(self.rows))
        for fold in range(FOLDS):
            found[self.folds == fold] = predict(self.folds != fold, self.folds == fold)
        return found

    def _boost(self, chosen):
        signs = [
            1
            if name in RAISING
            else -1
            if name in LOWERING or PRIOR.get(name, 0) < 0 or name.startswith("later_")
            else 0
            for name in self.vectorizer.feature_names_
        ]
        data = lightgbm.Dataset(
            self.matrix[chosen],
            self.wrong[chosen],
            weight=self.weights[chosen],
            init_score=self.start[chosen],
        )
        return lightgbm.train(TREES | {"monotone_constraints": signs}, data, ROUNDS)

    def _learn_wording(self):
        apps = defaultdict(set)
        for example, row in zip(self.owners, self.rows, strict=True):
            # The recorded runs share one domain, and so count as one app.
            name = (
                example.group if example.group not in ("tagged", "tools", "short", "traps") else example.app
            )
            for word in row.wording:
                apps[word].add(name)
        vectorizer = DictVectorizer()
        matrix = vectorizer.fit_transform(
            {w: 1 for w in row.wording if len(apps[w]) >= LEAST_APPS} for row in self.rows
        )
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)

        def learn(chosen):
            model = LogisticRegression(C=0.08, solver="liblinear", random_state=1)
            return model.fit(matrix[chosen], self.wrong[chosen], sample_weight=self.weights[chosen]).coef_[0]

        unseen = self._across_folds(lambda train, test: matrix[test] @ learn(train))
        weights = zip(vectorizer.feature_names_, learn(np.ones(len(self.rows), bool)), strict=True)
        return {word: round(float(weight), 2) for word, weight in weights if abs(weight) >= 0.02}, unseen


def _weight(example, costs):
    if example.sort == "right":
        return costs.get(example.group, 1.0)
    return {"natural": 3.0, "planted": 0.5, "self-planted": 0.3}[example.sort] / len(example.rows)

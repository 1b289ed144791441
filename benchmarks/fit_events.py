"""Fit the probe that tells a sentence's type of event, and write it beside its examples.

It also prints how many examples are told rightly by a probe that never saw them.
"""

import random

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from vidwhen.encoders.load import load_encoder
from vidwhen.localize.zero_shot.events import probe_inputs, probe_path, read_types
from vidwhen.localize.zero_shot.params import DEFAULT
from vidwhen.text.words import lower_words

COPIES, PENALTY, FOLDS = 4, 0.05, 5


def softmax_regression(rows, labels, shares):
    """Weights and biases. The rows are centred, so that the biases need no fitting."""
    centre, targets = rows.mean(axis=0), np.eye(labels.max() + 1, dtype="f4")[labels]
    rows, shares = rows - centre, shares[:, None].astype("f4")

    def loss(flat):
        weights = flat.reshape(rows.shape[1], -1).astype("f4")
        logs = log_softmax(rows @ weights + prior, axis=1)
        slope = rows.T @ (shares * (np.exp(logs) - targets)) + PENALTY * weights
        value = PENALTY * (weights**2).sum() / 2 - (shares * targets * logs).sum()
        return float(value), slope.ravel().astype(float)

    prior = np.log((shares * targets).sum(axis=0))
    start = np.zeros(rows.shape[1] * targets.shape[1])
    fitted = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 30, "maxcor": 5}
    )
    weights = fitted.x.reshape(rows.shape[1], -1).T
    return weights, prior - weights @ centre


def main(name):
    encoder, fields, chance = load_encoder(), read_types(name), random.Random(0)
    types, alike = fields["types"].values(), {w: group for group in fields["alike"] for w in group}
    examples = [(text, label) for label, one in enumerate(types) for text in one["examples"]]
    vocabulary = sorted({word for text, _ in examples for word in lower_words(text)})
    mean_word = encoder.embed_words(vocabulary).mean(axis=0)
    rows, sources = [], []
    for number, (text, _) in enumerate(examples):
        words = lower_words(text)
        for copy in range(COPIES if alike.keys() & words else 1):
            swapped = [chance.choice(alike[w]) if copy and w in alike else w for w in words]
            rows.append(probe_inputs(encoder.embed_text(text), swapped, encoder, mean_word))
            sources.append(number)
    rows, sources = np.array(rows), np.array(sources)
    labels = np.array([label for _, label in examples])[sources]
    shares, is_original = 1 / np.bincount(sources)[sources], np.diff(sources, prepend=-1) > 0

    def mean(texts):
        return np.mean([encoder.embed_text(text) for text in texts], axis=0)

    weights, biases = softmax_regression(rows, labels, shares)
    states = [
        mean(t["after"]) - mean(t["before"]) if "after" in t else 0 * mean_word for t in types
    ]
    arrays = {"weights": weights, "biases": biases, "mean_word": mean_word, "states": states}
    np.savez_compressed(probe_path(name), **{k: np.asarray(v, "f2") for k, v in arrays.items()})

    right = []
    for fold in range(FOLDS):
        out = sources % FOLDS == fold
        weights, biases = softmax_regression(rows[~out], labels[~out], shares[~out])
        right += list(((rows @ weights.T + biases).argmax(axis=1) == labels)[out & is_original])
    print(f"{np.mean(right):.1%} of {len(right)} examples; blind {1 / len(types):.1%}")


if __name__ == "__main__":
    main(DEFAULT.events)

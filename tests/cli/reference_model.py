"""Training in plain float64 NumPy, on whole batches: no replicas, shares or plans."""

from functools import reduce

import numpy as np


def windows(x, size, stride, padding, fill):
    """The padded images, where they lie in them, and the slice of each position of the kernel."""
    pads, counts = [], []
    for side in x.shape[1:3]:
        if padding == "same":
            count = -(-side // stride)
            total = max((count - 1) * stride + size - side, 0)
        else:
            total = 0 if padding == "valid" else 2 * padding
            count = (side + total - size) // stride + 1
        pads.append((total // 2, total - total // 2))
        counts.append(count)
    padded = np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=fill)
    inside = np.s_[:, pads[0][0] : pads[0][0] + x.shape[1], pads[1][0] : pads[1][0] + x.shape[2]]
    height, width = ((count - 1) * stride + 1 for count in counts)
    taps = {
        (i, j): np.s_[:, i : i + height : stride, j : j + width : stride]
        for i in range(size)
        for j in range(size)
    }
    return padded, inside, taps


# A layer takes its input, its settings, its variables and the rows of each batch-norm group (None
# in inference mode). It returns its output, and a function from that output's gradient to the
# gradients of its input and of its variables.


def dense(x, layer, values, groups):
    def backward(dy):
        rows = dy.reshape(-1, dy.shape[-1])
        gradients = {"kernel": x.reshape(len(rows), -1).T @ rows, "bias": rows.sum(0)}
        return dy @ values["kernel"].T, gradients

    return x @ values["kernel"] + values.get("bias", 0), backward


def conv2d(x, layer, values, groups):
    kernel = values["kernel"]
    padded, inside, taps = windows(x, layer["kernel_size"], layer["stride"], layer["padding"], 0)

    def backward(dy):
        dx, dk = np.zeros_like(padded), np.zeros_like(kernel)
        for at, tap in taps.items():
            dx[tap] += dy @ kernel[at].T
            dk[at] = np.einsum("nhwi,nhwo->io", padded[tap], dy)
        return dx[inside], {"kernel": dk, "bias": dy.sum((0, 1, 2))}

    y = sum(padded[tap] @ kernel[at] for at, tap in taps.items())
    return y + values.get("bias", 0), backward


def max_pool(x, layer, values, groups):
    size = layer["pool_size"]
    padded, inside, taps = windows(x, size, layer["stride"], layer["padding"], -np.inf)
    candidates = np.stack([padded[tap] for tap in taps.values()])

    def backward(dy):
        dx = np.zeros_like(padded)
        for index, tap in enumerate(taps.values()):
            dx[tap] += dy * (candidates.argmax(0) == index)
        return dx[inside], {}

    return candidates.max(0), backward


def average_pool(x, layer, values, groups):
    window = layer["pool_size"], layer["stride"], layer["padding"]
    padded, inside, taps = windows(x, *window, 0)
    counted = windows(np.ones_like(x), *window, layer["padding"] != "same")[0]
    sizes = sum(counted[tap] for tap in taps.values())

    def backward(dy):
        dx = np.zeros_like(padded)
        for tap in taps.values():
            dx[tap] += dy / sizes
        return dx[inside], {}

    return sum(padded[tap] for tap in taps.values()) / sizes, backward


def relu(x, layer, values, groups):
    return np.maximum(x, 0), lambda dy: (dy * (x > 0), {})


def flatten(x, layer, values, groups):
    return x.reshape(len(x), -1), lambda dy: (dy.reshape(x.shape), {})


def global_average_pool(x, layer, values, groups):
    weights = np.full(x.shape, 1 / (x.shape[1] * x.shape[2]))
    return x.mean((1, 2)), lambda dy: (dy[:, None, None] * weights, {})


def batch_norm(x, layer, values, groups):
    x = np.moveaxis(x, layer["axis"], -1)
    others, gamma = tuple(range(x.ndim - 1)), values.get("gamma", 1)
    mean, variance = values["moving_mean"] + 0 * x, values["moving_variance"] + 0 * x
    shares = groups(layer["group_size"]) if groups else []
    for rows in shares:
        mean[rows], variance[rows] = x[rows].mean(others), x[rows].var(others)
    deviation = np.sqrt(variance + layer["epsilon"])
    u = (x - mean) / deviation

    def backward(dy):
        dy = np.moveaxis(dy, layer["axis"], -1)
        dx, seen = np.empty_like(dy), []
        for rows in shares:
            dx[rows] = dy[rows] - dy[rows].mean(others) - u[rows] * (dy * u)[rows].mean(others)
            n = x[rows].size / x.shape[-1]
            correction = n / max(n - 1, 1) if layer["bessel"] else 1
            seen.append((x[rows].mean(others), x[rows].var(others) * correction))
        for name, batch in zip(("moving_mean", "moving_variance"), np.mean(seen, 0), strict=True):
            values[name] = layer["momentum"] * values[name] + (1 - layer["momentum"]) * batch
        gradients = {"gamma": (dy * u).sum(others), "beta": dy.sum(others)}
        return np.moveaxis(dx * gamma / deviation, -1, layer["axis"]), gradients

    return np.moveaxis(gamma * u + values.get("beta", 0), -1, layer["axis"]), backward


POOLS = (max_pool, average_pool, global_average_pool)
LAYERS = {layer.__name__: layer for layer in (dense, conv2d, relu, flatten, batch_norm, *POOLS)}


def loss_terms(model, x, labels):
    """The terms of the loss, and the gradient of their sum."""
    z = np.eye(x.shape[1])[labels] if labels.ndim == 1 else labels
    smoothing = model.get("label_smoothing", 0)
    z = (1 - smoothing) * z + smoothing / (x.shape[1] if "softmax" in model["loss"] else 2)
    if "softmax" in model["loss"]:
        log_softmax = x - np.logaddexp.reduce(x, axis=1, keepdims=True)
        return -(z * log_softmax).sum(1), np.exp(log_softmax) - z
    weight = 1 + (np.asarray(model.get("pos_weight", 1)) - 1) * z
    terms = (1 - z) * x + weight * np.logaddexp(0, -x)
    return terms, 1 - z - weight * np.exp(-np.logaddexp(0, x))


class Reference:
    """`variables` is {layer: {name: array}}, and is trained in place."""

    def __init__(self, config, variables):
        self.model, self.optimizer = config["model"], config["optimizer"]
        self.replicas, self.batch = config["assignment"]["replicas"], config["data"]["global_batch"]
        self.variables, self.slots, self.updates = variables, {}, 0

    def forward(self, x, batch_statistics):
        shares = np.array_split(np.arange(len(x)), self.replicas)

        def groups(size):
            joined = (np.concatenate(shares[at : at + size]) for at in range(0, len(shares), size))
            return [rows for rows in joined if len(rows)]

        return self.apply(self.model["layers"], x, batch_statistics and groups)

    def apply(self, layers, x, groups):
        """The output, and a function that takes its gradient, trains, and returns that of x."""
        tape = []
        for layer in layers:
            apply = self.residual if layer["type"] == "residual" else self.plain
            x, backward = apply(layer, x, groups)
            tape.append(backward)
        return x, lambda dy: reduce(lambda gradient, back: back(gradient), reversed(tape), dy)

    def residual(self, layer, x, groups):
        main, main_back = self.apply(layer["layers"], x, groups)
        short, short_back = self.apply(layer.get("shortcut", []), x, groups)
        return main + short, lambda dy: main_back(dy) + short_back(dy)

    def plain(self, layer, x, groups):
        values = self.variables.get(layer["name"], {})
        y, backward = LAYERS[layer["type"]](x, layer, values, groups)

        def train(dy):
            dx, gradients = backward(dy)
            for name in gradients.keys() & values.keys():
                gradient = gradients[name]
                if name == "kernel":
                    gradient = self.kernel_gradient(values[name], gradient)
                values[name] = values[name] + self.change((layer["name"], name), gradient)
            return dx

        return y, train

    def kernel_gradient(self, kernel, gradient):
        decay, w, g = self.model["weight_decay"], np.linalg.norm(kernel), np.linalg.norm(gradient)
        adapts = self.optimizer["name"] == "lars" and w > 0 and g > 0
        factor = self.optimizer["trust"] * w / (g + decay * w) if adapts else 1
        return factor * (gradient + decay * kernel)

    def change(self, key, gradient):
        rule, rate = self.optimizer["name"], self.optimizer["learning_rate"]
        first, second = self.slots.get(key, (0, 0))
        if rule == "adam":
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            rate *= np.sqrt(1 - 0.999**self.updates) / (1 - 0.9**self.updates)
            change = -rate * first / (np.sqrt(second) + self.optimizer["epsilon"])
        else:
            change = first = (0 if rule == "sgd" else 0.9) * first - rate * gradient
        self.slots[key] = first, second
        return change

    def step(self, x, labels):
        logits, backward = self.forward(x, batch_statistics=True)
        terms, dy = loss_terms(self.model, logits, labels)
        decay = self.model["weight_decay"]
        squares = sum(np.sum(values.get("kernel", 0) ** 2) for values in self.variables.values())
        self.updates += 1
        backward(dy / terms.size)
        return terms.mean() + decay * squares / 2

    def batches(self, x, labels):
        starts = range(0, len(x), self.batch)
        return [(x[at : at + self.batch], labels[at : at + self.batch]) for at in starts]

    def train(self, x, labels, steps):
        batches = self.batches(x, labels)
        return [self.step(*batches[step % len(batches)]) for step in range(steps)]

    def evaluate(self, x, labels, batch_statistics):
        logits = [self.forward(rows, batch_statistics)[0] for rows, _ in self.batches(x, labels)]
        return loss_terms(self.model, np.concatenate(logits), labels)[0].mean()

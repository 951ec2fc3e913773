# A classifier for Fashion-MNIST (Zalando, MIT licence) on the 8 cores of a v3-8.
# The data comes with Debian's dataset-fashion-mnist package.
pod: {slice: v3-8}
data:
  images: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  eval:
    images: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  shape: [784]
  scale: 0.00392156862745098  # 1 / 255
  global_batch: 256
  shuffle: true
model:
  layers:
    - {type: dense, name: dense1, units: 128}
    - {type: batch_norm, name: bn1, momentum: 0.9}
    - {type: relu}
    - {type: dense, name: dense2, units: 10}
  loss: sparse_softmax_cross_entropy_with_logits
  weight_decay: 1e-4
optimizer: {name: momentum, learning_rate: 0.1, momentum: 0.9, warmup_steps: 50, decay: cosine}
steps: 1175  # Five epochs.
seed: 0

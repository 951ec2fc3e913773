# A small convolutional network for Fashion-MNIST (Zalando, MIT licence), in mixed bfloat16 as a
# TPU would train it. The data comes with Debian's dataset-fashion-mnist package.
pod: {slice: v3-8}
precision: {policy: mixed_bfloat16}
data:
  images: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  eval:
    images: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  shape: [28, 28, 1]
  scale: 0.00392156862745098  # 1 / 255
  global_batch: 128
  shuffle: true
model:
  layers:
    - {type: conv2d, name: conv1, filters: 16, kernel_size: 3, padding: same}
    - {type: batch_norm, name: bn1, momentum: 0.9}
    - {type: relu}
    - {type: max_pool, pool_size: 2}
    - {type: conv2d, name: conv2, filters: 32, kernel_size: 3, padding: same}
    - {type: batch_norm, name: bn2, momentum: 0.9}
    - {type: relu}
    - {type: max_pool, pool_size: 2}
    - {type: flatten}
    - {type: dense, name: logits, units: 10}
  loss: sparse_softmax_cross_entropy_with_logits
  weight_decay: 1e-4
optimizer: {name: adam, learning_rate: 0.005, warmup_steps: 50, decay: cosine}
steps: 938  # Two epochs.
seed: 0

# How many replicas should share batch-norm statistics? See docs/studies.md. It needs Debian's
# dataset-fashion-mnist.
#
#   mpirun --oversubscribe -np 2 podsim sweep configs/study_group_size.yaml --train
pod: {slice: v3-128}
assignment: {packer: locality}
data:
  images: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  eval:
    images: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  shape: [784]
  scale: 0.00392156862745098  # 1 / 255
  per_replica_batch: 2
  shuffle: true
model:
  layers:
    - {type: dense, units: 64, use_bias: false}
    - {type: batch_norm, momentum: 0.95}
    - {type: relu}
    - {type: dense, units: 64, use_bias: false}
    - {type: batch_norm, momentum: 0.95}
    - {type: relu}
    - {type: dense, units: 10}
optimizer: {name: momentum, learning_rate: 0.1, momentum: 0.9, decay: cosine}
steps: 705  # three epochs

sweep:
  vary:
    model.group_size: 1..128:x2

# How many replicas should share batch-norm statistics? See docs/studies.md. It needs Debian's
# dataset-fashion-mnist.
#
#   mpirun --oversubscribe -np 2 podsim sweep configs/study_group_size.yaml --train --mean-over seed
pod: {slice: v3-64}
assignment: {packer: locality}
data:
  images: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  eval:
    images: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  shape: [28, 28, 1]
  scale: 0.01111  # 1 / 90, for a deviation of 1
  offset: -0.81   # and a mean of 0
  per_replica_batch: 2
  shuffle: true
model:
  layers:
    - {type: conv2d, filters: 16, kernel_size: 4, stride: 4, use_bias: false}
    - &norm {type: batch_norm, momentum: 0.95}
    - relu
    - type: residual
      layers:
        - &conv16 {type: conv2d, filters: 16, kernel_size: 3, padding: 1, use_bias: false}
        - *norm
        - relu
        - *conv16
        - *norm
    - relu
    - type: residual
      layers:
        - {type: conv2d, filters: 32, kernel_size: 3, stride: 2, padding: 1, use_bias: false}
        - *norm
        - relu
        - {type: conv2d, filters: 32, kernel_size: 3, padding: 1, use_bias: false}
        - *norm
      shortcut: [{type: conv2d, filters: 32, kernel_size: 1, stride: 2, use_bias: false}, *norm]
    - relu
    - global_average_pool
    - {type: dense, units: 10}
optimizer: {name: momentum, learning_rate: 0.2, momentum: 0.9, decay: linear}
steps: 469  # One epoch.

sweep:
  vary:
    model.group_size: 1..64:x2
    seed: 0..2

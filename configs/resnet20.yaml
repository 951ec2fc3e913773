# ResNet-20 (He et al., 2016) for Fashion-MNIST (Zalando, MIT licence), with batch norm over groups
# of replicas. The data comes with Debian's dataset-fashion-mnist package.
pod: {slice: v3-8}
data:
  images: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  eval:
    images: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
    labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  shape: [28, 28, 1]
  scale: 0.01111  # 1 / 90, for a deviation of 1
  offset: -0.81   # and a mean of 0
  global_batch: 128
  shuffle: true
model:
  group_size: 4
  weight_decay: 5e-4
  label_smoothing: 0.1
  layers:
    - &conv16 {type: conv2d, filters: 16, kernel_size: 3, padding: 1, use_bias: false}
    - &norm {type: batch_norm, momentum: 0.9, epsilon: 1e-5}
    - relu
    - type: sequential
      repeat: 3
      layers:
        - type: residual
          layers:
            - *conv16
            - *norm
            - relu
            - *conv16
            - &last_norm {type: batch_norm, momentum: 0.9, epsilon: 1e-5, gamma_initializer: zeros}
        - relu

    - type: residual
      layers:
        - {type: conv2d, filters: 32, kernel_size: 3, stride: 2, padding: 1, use_bias: false}
        - *norm
        - relu
        - &conv32 {type: conv2d, filters: 32, kernel_size: 3, padding: 1, use_bias: false}
        - *last_norm
      shortcut: [{type: conv2d, filters: 32, kernel_size: 1, stride: 2, use_bias: false}, *norm]
    - relu
    - type: sequential
      repeat: 2
      layers: [{type: residual, layers: [*conv32, *norm, relu, *conv32, *last_norm]}, relu]

    - type: residual
      layers:
        - {type: conv2d, filters: 64, kernel_size: 3, stride: 2, padding: 1, use_bias: false}
        - *norm
        - relu
        - &conv64 {type: conv2d, filters: 64, kernel_size: 3, padding: 1, use_bias: false}
        - *last_norm
      shortcut: [{type: conv2d, filters: 64, kernel_size: 1, stride: 2, use_bias: false}, *norm]
    - relu
    - type: sequential
      repeat: 2
      layers: [{type: residual, layers: [*conv64, *norm, relu, *conv64, *last_norm]}, relu]

    - global_average_pool
    - {type: dense, units: 10}
optimizer: {name: momentum, learning_rate: 0.2, warmup_steps: 200, decay: linear}
steps: 1876  # Four epochs.
eval: {every: 469}
seed: 0

# ResNet-50 (v1.5) on 224x224 images, with the recipe of "Image Classification at Supercomputer
# Scale" (Ying et al., 2018): bfloat16, LARS, and batch norm over groups of replicas.
#
#   podsim predict configs/resnet50.yaml
#   podsim sweep configs/resnet50.yaml --vary group-size=1..512:x2 --vary packer=tensorflow,locality
#   podsim run configs/resnet50.yaml --slice v3-8 --set data.global_batch=8 --steps 1
#
# It has 25,557,032 trained values, and the layers of torchvision's resnet50. The images are
# synthetic: give data.file for real ones.
pod: {slice: v3-512}
precision: {policy: mixed_bfloat16}
data:
  synthetic: {examples: 16, shape: [224, 224, 3], classes: 1000}
  global_batch: 8192  # 16 images a replica
model:
  group_size: 4  # so batch norm sees 64
  weight_decay: 2e-4
  label_smoothing: 0.1
  layers:
    - {type: conv2d, filters: 64, kernel_size: 7, stride: 2, padding: 3, use_bias: false}
    - &norm {type: batch_norm, momentum: 0.9, epsilon: 1e-5}
    - relu
    - {type: max_pool, pool_size: 3, stride: 2, padding: 1}

    # 3 blocks on 56x56 pixels
    - type: residual
      layers:
        - &narrow1 {type: conv2d, filters: 64, kernel_size: 1, use_bias: false}
        - *norm
        - relu
        - {type: conv2d, filters: 64, kernel_size: 3, padding: 1, use_bias: false}
        - *norm
        - relu
        - &widen1 {type: conv2d, filters: 256, kernel_size: 1, use_bias: false}
        - &last_norm {type: batch_norm, momentum: 0.9, epsilon: 1e-5, gamma_initializer: zeros}
      shortcut: [{type: conv2d, filters: 256, kernel_size: 1, use_bias: false}, *norm]
    - relu
    - type: sequential
      repeat: 2
      layers:
        - type: residual
          layers: [*narrow1, *norm, relu,
                   {type: conv2d, filters: 64, kernel_size: 3, padding: 1, use_bias: false}, *norm, relu,
                   *widen1, *last_norm]
        - relu

    # 4 blocks on 28x28 pixels
    - type: residual
      layers:
        - &narrow2 {type: conv2d, filters: 128, kernel_size: 1, use_bias: false}
        - *norm
        - relu
        - {type: conv2d, filters: 128, kernel_size: 3, stride: 2, padding: 1, use_bias: false}
        - *norm
        - relu
        - &widen2 {type: conv2d, filters: 512, kernel_size: 1, use_bias: false}
        - *last_norm
      shortcut: [{type: conv2d, filters: 512, kernel_size: 1, stride: 2, use_bias: false}, *norm]
    - relu
    - type: sequential
      repeat: 3
      layers:
        - type: residual
          layers: [*narrow2, *norm, relu,
                   {type: conv2d, filters: 128, kernel_size: 3, padding: 1, use_bias: false}, *norm, relu,
                   *widen2, *last_norm]
        - relu

    # 6 blocks on 14x14 pixels
    - type: residual
      layers:
        - &narrow3 {type: conv2d, filters: 256, kernel_size: 1, use_bias: false}
        - *norm
        - relu
        - {type: conv2d, filters: 256, kernel_size: 3, stride: 2, padding: 1, use_bias: false}
        - *norm
        - relu
        - &widen3 {type: conv2d, filters: 1024, kernel_size: 1, use_bias: false}
        - *last_norm
      shortcut: [{type: conv2d, filters: 1024, kernel_size: 1, stride: 2, use_bias: false}, *norm]
    - relu
    - type: sequential
      repeat: 5
      layers:
        - type: residual
          layers: [*narrow3, *norm, relu,
                   {type: conv2d, filters: 256, kernel_size: 3, padding: 1, use_bias: false}, *norm, relu,
                   *widen3, *last_norm]
        - relu

    # 3 blocks on 7x7 pixels
    - type: residual
      layers:
        - &narrow4 {type: conv2d, filters: 512, kernel_size: 1, use_bias: false}
        - *norm
        - relu
        - {type: conv2d, filters: 512, kernel_size: 3, stride: 2, padding: 1, use_bias: false}
        - *norm
        - relu
        - &widen4 {type: conv2d, filters: 2048, kernel_size: 1, use_bias: false}
        - *last_norm
      shortcut: [{type: conv2d, filters: 2048, kernel_size: 1, stride: 2, use_bias: false}, *norm]
    - relu
    - type: sequential
      repeat: 2
      layers:
        - type: residual
          layers: [*narrow4, *norm, relu,
                   {type: conv2d, filters: 512, kernel_size: 3, padding: 1, use_bias: false}, *norm, relu,
                   *widen4, *last_norm]
        - relu

    - global_average_pool
    - {type: dense, units: 1000}
optimizer: {name: lars, learning_rate: 10, warmup_steps: 782, decay: polynomial}
steps: 14076  # 90 epochs of ImageNet, of which 5 warm up

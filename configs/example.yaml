# What `podsim run` trains when it is given no file: a small classifier on the 8 cores of a v3-8.
# It names no slice, so that --replicas gets the smallest one that fits.
data:
  synthetic: {examples: 4096, shape: [784], classes: 10}
  per_replica_batch: 16
  shuffle: true
model:
  layers:
    - {type: dense, name: dense1, units: 128}
    - {type: batch_norm, name: bn1, momentum: 0.9}
    - {type: relu}
    - {type: dense, name: dense2, units: 10}
  loss: sparse_softmax_cross_entropy_with_logits
  weight_decay: 1e-4
optimizer: {name: momentum, learning_rate: 0.05, momentum: 0.9}
steps: 200
seed: 0

# The model of jax_pod_step.py. compare.py sets the replicas, the examples and the steps.
data:
  synthetic: {examples: 128, shape: [784], classes: 10}
  per_replica_batch: 16
model:
  layers:
    - {type: dense, units: 128, use_bias: false}
    - {type: batch_norm}
    - {type: relu}
    - {type: dense, units: 10}
  loss: sparse_softmax_cross_entropy_with_logits
optimizer: {name: sgd, learning_rate: 0.1}

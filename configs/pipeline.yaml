# A model of 96 layers and 175 G variables in a pipeline of 8 stages, with GPipe's schedule, as a
# workload. The figures are those of configs/transformer.yaml.
#
#   podsim predict configs/pipeline.yaml
pod: {slice: v5p-2048}
mesh: {axes: {data: -1, stage: 8, tensor: 16}}
precision: {policy: mixed_bfloat16}
data: {global_batch: 1536}

workload:
  entries:
    - type: pipeline
      name: forward
      repeat: 48 # Microbatches.
      entries:
        - type: block # It keeps the stage's cores, so no other microbatch fills its waits.
          name: layers
          repeat: 12
          entries:
            - {type: compute, name: layer, flops_per_example: 7.628 TFLOP, split: [data, tensor]}
            - {type: all-reduce, name: activations, over: tensor, repeat: 2,
               bytes_per_example: 50.33 MB, split: data}
        - {type: compute, name: logits, stage: last, flops_per_example: 7.6 TFLOP}
        - {type: permute, name: send, over: stage, bytes_per_example: 50.33 MB, split: [data, tensor]}

    - type: pipeline
      name: backward
      repeat: 48
      reverse: true
      entries:
        - type: block
          name: layers_back
          repeat: 12
          entries:
            - {type: compute, name: layer_back, flops_per_example: 22.884 TFLOP, split: [data, tensor]}
            - {type: all-reduce, name: activations_back, over: tensor, repeat: 4,
               bytes_per_example: 50.33 MB, split: data}
        - {type: permute, name: send_back, over: stage, bytes_per_example: 50.33 MB,
           split: [data, tensor]}

    - {type: reduce-scatter, name: gradients, over: data, bytes: 349.1 GB, split: [stage, tensor]}
    - {type: compute, name: update, bytes: 4.888 TB}
    - {type: all-gather, name: variables, over: data, bytes: 349.1 GB, split: [stage, tensor]}

  memory:
    - {name: variables, bytes: 349.1 GB, split: [stage, tensor]}
    - {name: gradients, bytes: 349.1 GB, split: [stage, tensor]}
    - {name: optimizer, bytes: 2.095 TB}
    - {name: activations, bytes_per_example: 5.688 GB}

/* Each kind of faulty file, and what its message says. */
#include "tests/sim/config_fixture.h"

#define LAYERS "model:\n  layers:\n  - relu\n  - "

static const struct fault {
    const char *name, *yaml, *message;
} faults[] = {
    {"a misspelt key", "seed: 1\nstpes: 3", "a.yaml:2: unknown key 'stpes'; did you mean 'steps'?"},
    {"a misspelt section", "optimiser: {name: sgd}", "did you mean 'optimizer'?"},
    {"a misspelt inner key", "data:\n  eval: {fiel: a}", "did you mean 'data.eval.file'?"},
    {"a key in the wrong section", "replicas: 4", "did you mean 'assignment.replicas'?"},
    {"half a key", "model: {group: 2}", "did you mean 'model.group_size'?"},
    {"a key like no other", "optimizer: {zzz: 1}", "keys of optimizer are: name, learning_rate,"},
    {"no space after a colon", "pod: {slice:v3-8}", "write a colon and a space"},
    {"a duplicate key", "steps: 1\nseed: 1\nsteps: 1", "a.yaml:3: duplicate key 'steps', first"},
    {"a duplicate in JSON", "{\"steps\": 1, \"steps\": 2}", "duplicate key 'steps'"},
    {"a dotted duplicate", "pod: {slice: v3-8}\npod.slice: v2-8", "a.yaml:2: duplicate key"},
    {"a dotted duplicate on one line", "{pod: {slice: a}, pod.slice: b}", "duplicate key"},
    {"letters after an integer", "\nsteps: 12abc", "a.yaml:2: steps: '12abc' is not a whole"},
    {"a fraction for an integer", "steps: 1.5", "'1.5' is not a whole number"},
    {"an integer past its type", "assignment: {replicas: 1e10}", "1e10 is"},
    {"a number out of range", "optimizer: {beta_1: 1}", "must be at least 0 and below 1"},
    {"a number that is not finite", "data: {scale: .nan}", "'.nan' is not a number"},
    {"a decimal comma", "data:\n  scale: 0,5", "'0,5' is not a number"},
    {"a word that is no alias", "model: {group_size: any}", "or 'all'"},
    {"the wrong unit", "output: {max_time: 1GiB}", "is not a time"},
    {"a list for a number", "steps: [1]", "expected a number, found a list"},
    {"a word for a flag", "data: {shuffle: maybe}", "not true or false"},
    {"a word for a section", "optimizer: adam", "expected a map of settings, such as {name: ...}"},
    {"a misspelt choice", "optimizer: {decay: cosin}", "polynomial (did you mean 'cosine'?)"},
    {"a slice for a mesh", "pod: {mesh_shape: 4x4x8}", "pod.slice="},
    {"ragged coordinates", "pod:\n  missing_cores:\n  - [0,0,0,0]\n  - [1]", "a.yaml:4:"},
    {"a link cut at its commas", "pod: {failed_links: [1,0,0:+x]}", "quotes"},
    {"two alternatives", "data: {per_replica_batch: 1, global_batch: 8}", "not both"},
    {"an unknown layer", LAYERS "{type: dnese}", "a.yaml:4: model.layers.1.type: unknown"},
    {"a layer with no type", LAYERS "{units: 3}", "needs a value for 'type'"},
    {"a layer's missing key", LAYERS "{type: dense}", "needs a value for 'units'"},
    {"a layer's misspelt key", LAYERS "{type: dense, unit: 3}", "did you mean 'units'?"},
    {"another layer's key", LAYERS "{type: relu, units: 3}", "keys of this relu layer are: type"},
    {"a layer's bad value", LAYERS "type: dense\n    units: 0", "a.yaml:5: model.layers.1.units"},
    {"layers that are no list", "model: {layers: {type: relu}}", "expected a list"},
    {"a tab", "pod:\n\tslice: v3-8", "a.yaml:2: YAML does not indent with tabs"},
    {"a no-break space",
     "seed:\xc2\xa0"
     "1\nsteps: 2",
     "line 1 has a no-break space"},
    {"a fence", "```yaml\nsteps: 2\n```", "line 1 has a Markdown fence"},
    {"an open bracket", "seed: 1\ndata: {shape: [1\n", "from line 2"},
    {"Latin-1", "seed: 1\ndata: {file: caf\xe9.h5}", "a.yaml:2: invalid"},
    {"a result file", "\x89HDF\r\n", "HDF5"},
    {"two documents", "steps: 1\n---\nsteps: 2", "a.yaml:3: a second document"},
    {"only a comment", "# steps: 1", "no settings"},
    {"a list for the file", "- steps: 1", "expected a map"},
    {"a tag", "data: !include data.yaml", "'!include'"},
    {"a NUL", "data: {x: \"a\\0b\"}", "NUL"},
    {"an alias of itself", "pod: &a {slice: *a}", "no '&a'"},
    {"deep nesting", "a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested more than 32"},
    {"deep nesting through aliases",
     "a: &a [[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]\nb: [[[[[[[[[[[[[[[[[[[[*a", "nested more"},
    {"aliases that multiply",
     "a: &a [0,0,0,0,0,0,0,0,0,0]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
     "c: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c,*c]\n"
     "e: &e [*d,*d,*d,*d,*d,*d,*d,*d,*d,*d]\nf: &f [*e,*e,*e,*e,*e,*e,*e,*e,*e,*e]",
     "a.yaml:6: more than 1000000 values"},
};

static void test_fault(void **state) {
    const struct fault *fault = *state;
    podsim_config *config;
    podsim_error err;
    assert_ok(podsim_config_create(&config, &err));
    podsim_status status = config_read(config, fault->yaml, &err);
    podsim_config_destroy(config);
    assert_refused(status, fault->message);
}

int main(void) {
    struct CMUnitTest tests[PODSIM_COUNT_OF(faults)];
    table_cases(tests, faults, test_fault);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

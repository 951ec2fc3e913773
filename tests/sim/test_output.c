#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "sim/result/output.h"
#include "tests/sim/scratch.h"
#include "tests/support/check.h"

static podsim_error err;
static bool locks_work = true;

/* Stands in for libc's, to play a file system without locks. */
int flock(int fd, int operation) {
    errno = ENOSYS;
    return locks_work ? (int)syscall(SYS_flock, fd, operation) : -1;
}

static const podsim_output_spec plain = {.path = "out.h5"};
static const podsim_output_spec forced = {.path = "out.h5", .force = true};
static const podsim_output_spec resumed = {.path = "out.h5", .resume = true};

static podsim_status write_step(podsim_h5_writer *writer, void *step, podsim_error *error) {
    if (*(int64_t *)step < 0) return PODSIM_FAIL(error, PODSIM_EFAILED, "no such step");
    podsim_h5_write_int(writer, "/step", *(int64_t *)step, NULL, "A step");
    return PODSIM_OK;
}

static podsim_status commit(podsim_output *output, int64_t step, bool complete) {
    podsim_config *config;
    assert_ok(podsim_config_create(&config, &err));
    const podsim_commit what = {
        .complete = complete, .config = config, .content = write_step, .context = &step};
    podsim_status status = podsim_output_commit(output, &what, &err);
    podsim_config_destroy(config);
    return status;
}

static void run(const podsim_output_spec *spec, int64_t step, bool finishes) {
    podsim_output *output;
    assert_ok(podsim_output_claim(spec, &output, &err));
    assert_ok(commit(output, step, false));
    if (finishes) assert_ok(commit(output, step, true));
    podsim_output_release(output);
}

static void assert_holds(const char *path, int64_t step, bool complete) {
    podsim_result result;
    int64_t stored;
    assert_ok(podsim_result_open(path, &result, &err));
    assert_ok(podsim_h5_read_int(result.file, "/step", &stored, &err));
    assert_int_equal(stored, step);
    assert_int_equal(result.complete, complete);
    assert_non_null(strstr(result.config, "\nseed: 0\n"));
    podsim_result_close(&result);
}

static int count_files(void) {
    DIR *folder = opendir(".");
    if (!folder) stop_test("cannot list the folder");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void a_failed_commit_leaves_the_last(void **state) {
    (void)state;
    podsim_output *output;
    assert_ok(podsim_output_claim(&plain, &output, &err));
    assert_ok(commit(output, 1, false));
    assert_false(podsim_output_commit_due(output, 3600));
    assert_int_equal(commit(output, -1, true), PODSIM_EFAILED);
    podsim_output_release(output);
    assert_holds("out.h5", 1, false);
    assert_int_equal(count_files(), 1);
}

static void bad_paths_are_refused(void **state) {
    (void)state;
    podsim_output *output;
    assert_refused(podsim_output_claim(&resumed, &output, &err), "nothing to resume");
    run(&plain, 1, false);
    assert_refused(podsim_output_claim(&plain, &output, &err), "--resume");
    run(&resumed, 2, true);
    assert_refused(podsim_output_claim(&plain, &output, &err), "exists; replace it with --force");
    assert_int_equal(symlink("out.h5", "alias.h5") || symlink("loop", "loop"), 0);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const char *const inputs[] = {NULL, "./alias.h5"};
    const char *const cases[][2] = {
        {"out.h5", "also an input"}, {"", "is empty"},
        {".", "is a folder"},        {"pipe", "a pipe or a device"},
        {"loop", "symbolic links"},  {"no/out.h5", "folder does not exist"},
    };
    for (size_t i = 0; i < PODSIM_COUNT_OF(cases); i++) {
        podsim_output_spec spec = {cases[i][0], .force = true, .inputs = inputs, .input_count = 2};
        assert_refused(podsim_output_claim(&spec, &output, &err), cases[i][1]);
    }
    assert_int_equal(count_files(), 4);
}

static void force_keeps_the_last_complete_result(void **state) {
    (void)state;
    run(&plain, 1, true);
    for (int64_t step = 2; step <= 3; step++) {
        run(&forced, step, false);
        assert_holds("out.h5", step, false);
        assert_holds("out.h5.previous", 1, true);
    }
    run(&resumed, 4, true);
    assert_int_equal(count_files(), 1);
    run(&forced, 5, true);
    assert_holds("out.h5", 5, true);
    assert_int_equal(count_files(), 1);
}

static void extending_a_result_spares_the_users_own_previous_file(void **state) {
    (void)state;
    run(&plain, 1, true);
    assert_int_equal(link("out.h5", "out.h5.previous"), 0);
    run(&resumed, 2, true);
    assert_holds("out.h5.previous", 1, true);
}

static void links_and_permissions_survive(void **state) {
    (void)state;
    assert_int_equal(mkdir("store", 0700) || symlink("store/real.h5", "out.h5"), 0);
    run(&plain, 1, true);
    assert_int_equal(chmod("store/real.h5", 0600), 0);
    run(&forced, 2, true);
    assert_holds("store/real.h5", 2, true);
    struct stat facts;
    assert_int_equal(stat("out.h5", &facts), 0);
    assert_int_equal(facts.st_mode & ACCESSPERMS, 0600);
}

/* Returns a stopped child that holds the output. */
static pid_t start_holder(void) {
    pid_t child = fork();
    if (child == 0) {
        podsim_output *output;
        if (!podsim_output_claim(&plain, &output, &err) && !commit(output, 1, false))
            raise(SIGSTOP);
        _exit(1);
    }
    int outcome;
    waitpid(child, &outcome, WUNTRACED);
    assert_true(WIFSTOPPED(outcome));
    return child;
}

static void only_a_live_holder_blocks(void **state) {
    (void)state;
    pid_t holder = start_holder();
    podsim_output *output;
    podsim_status status = podsim_output_claim(&plain, &output, &err);
    kill(holder, SIGKILL);
    assert_refused(status, "out.h5 is being written by another podsim (process");
    assert_int_equal(close(creat("out.h5.podsim-partial-7", 0600)), 0);
    run(&resumed, 2, true); /* The holder is not yet reaped. */
    waitpid(holder, NULL, 0);
    assert_int_equal(count_files(), 1);
}

static void without_locks_a_killed_run_is_resumed(void **state) {
    (void)state;
    locks_work = false;
    pid_t holder = start_holder();
    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);
    run(&resumed, 2, true);
    assert_holds("out.h5", 2, true);
    assert_int_equal(count_files(), 1);
    locks_work = true;
}

/* The file, and so the cost of a commit, grows with the time that the run has taken. */
static void commits_are_frequent_and_cheap(void **state) {
    (void)state;
    assert_true(podsim_output_interval_seconds(2, 0.02) <= 3);
    for (int decade = 0, scale = 1; decade < 4; decade++, scale *= 10) {
        double worked = 0, committing = 0;
        for (double cost = 0.005 * scale; worked < 1e6;) {
            worked += podsim_output_interval_seconds(2, cost);
            cost = 0.005 * scale + 0.01 * worked;
            committing += cost;
            assert_true(committing < 0.05 * (worked + committing));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_failed_commit_leaves_the_last),
        scratch_test(bad_paths_are_refused),
        scratch_test(force_keeps_the_last_complete_result),
        scratch_test(extending_a_result_spares_the_users_own_previous_file),
        scratch_test(links_and_permissions_survive),
        scratch_test(only_a_live_holder_blocks),
        scratch_test(without_locks_a_killed_run_is_resumed),
        cmocka_unit_test(commits_are_frequent_and_cheap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

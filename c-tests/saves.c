/* A save loses no key, writes no other file, hides no damage and grants no access. */
#include "memory_stream.h"
#include "system.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/xattr.h>

enum { NOBODY = 65534, OTHER_ID = 1234 };

/* Prints to standard output, which the test runner forwards. */
static bool require_root(const char *test) {
    if (geteuid() != 0)
        printf("SKIPPED: %s needs root\n", test);
    return geteuid() == 0;
}

typedef struct {
    cuckoo_filter *filter;
    uint64_t key;
} save_task;

static void *add_and_save(void *argument) {
    const save_task *task = argument;
    cuckoo_filter *loaded;
    CHECK_OK(cuckoo_add_u64(task->filter, task->key));
    CHECK_OK(cuckoo_save(task->filter, "concurrent"));
    CHECK_OK(cuckoo_load("concurrent", 0, &loaded));
    CHECK(cuckoo_contains_u64(loaded, task->key));
    cuckoo_free(loaded);
    return NULL;
}

static void concurrent_saves_keep_every_key(void) {
    enum { THREAD_COUNT = 4, KEY_COUNT = 240 };
    cuckoo_filter *filter =
        create_filter((cuckoo_options){.capacity = 5000, .flags = CUCKOO_THREAD_SAFE});
    for (uint64_t first = 0; first < KEY_COUNT; first += THREAD_COUNT) {
        pthread_t threads[THREAD_COUNT];
        save_task tasks[THREAD_COUNT];
        for (size_t i = 0; i < THREAD_COUNT; i++) {
            tasks[i] = (save_task){filter, first + i};
            CHECK(pthread_create(&threads[i], NULL, add_and_save, &tasks[i]) == 0);
        }
        for (size_t i = 0; i < THREAD_COUNT; i++)
            CHECK(pthread_join(threads[i], NULL) == 0);
        CHECK(file_matches_filter("concurrent", filter));
    }
    cuckoo_free(filter);
}

static void a_descriptor_path_is_rejected(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    char paths[2][32];
    struct stat status;
    CHECK(mkdir("logs", 0700) == 0);
    write_file("logs/log", "line\n", 5);
    int descriptor = open("logs/log", O_WRONLY | O_APPEND);
    snprintf(paths[0], sizeof paths[0], "/proc/self/fd/%d", descriptor);
    snprintf(paths[1], sizeof paths[1], "/dev/fd/%d", descriptor);
    CHECK(symlink(paths[0], "output") == 0);
    /* In the second round the file has no name, like one from O_TMPFILE. */
    for (size_t entry_count = 2; entry_count-- > 0; unlink("logs/log")) {
        for (size_t i = 0; i < 3; i++) {
            CHECK_STATUS(cuckoo_save(filter, i < 2 ? paths[i] : "output"), CUCKOO_IO_ERROR);
            CHECK_ERROR_CONTAINS("cuckoo_write");
        }
        CHECK(fstat(descriptor, &status) == 0 && status.st_size == 5);
        CHECK_EQUAL(status.st_nlink, entry_count);
        CHECK_EQUAL(count_files("logs"), entry_count);
    }
    close(descriptor);
    cuckoo_free(filter);
}

static void another_users_symlink_in_a_public_directory_is_not_followed(void) {
    if (!require_root(__func__))
        return;
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    CHECK(mkdir("public", 0700) == 0 && chmod("public", 01777) == 0);
    CHECK(symlink("../target", "public/link") == 0 && lchown("public/link", NOBODY, NOBODY) == 0);
    CHECK_STATUS(cuckoo_save(filter, "public/link"), CUCKOO_IO_ERROR);
    CHECK(errno == EACCES && access("target", F_OK) != 0);

    CHECK(lchown("public/link", 0, 0) == 0);
    CHECK_OK(cuckoo_save(filter, "public/link"));
    CHECK(file_matches_filter("target", filter));
    cuckoo_free(filter);
}

static void check_damage_is_reported(const cuckoo_filter *damaged, const cuckoo_filter *original) {
    static unsigned char buffer[4096];
    memory_stream stream = {.data = buffer, .len = sizeof buffer};
    cuckoo_filter *target;
    CHECK_OK(cuckoo_save(original, "copy"));
    CHECK_STATUS(cuckoo_save(damaged, "copy"), CUCKOO_CORRUPT);
    CHECK(file_matches_filter("copy", original));
    CHECK_STATUS(cuckoo_serialize(damaged, buffer, sizeof buffer, NULL), CUCKOO_CORRUPT);
    CHECK_STATUS(cuckoo_write(damaged, write_to_memory, &stream), CUCKOO_CORRUPT);
    CHECK_EQUAL(stream.position, 0);
    CHECK_NO_HANDLE(cuckoo_clone(damaged, 0, &out), CUCKOO_CORRUPT);
    CHECK_OK(cuckoo_new_like(original, 0, &target));
    CHECK_STATUS(cuckoo_merge(target, damaged), CUCKOO_CORRUPT);
    CHECK_EQUAL(cuckoo_len(target), 0);
    cuckoo_free(target);
}

static void a_damaged_table_gets_no_new_checksum(void) {
    cuckoo_filter *original = create_filled_filter((cuckoo_options){.capacity = 1000}), *mapped,
                  *viewed;
    byte_buffer serialized = serialize_filter(original);
    CHECK_OK(cuckoo_save(original, "mapped"));
    CHECK_OK(cuckoo_map("mapped", 0, &mapped));
    serialized.data[HEADER_SIZE + 100] ^= 1;
    write_file("mapped", serialized.data, serialized.len);
    CHECK_OK(cuckoo_view(serialized.data, serialized.len, CUCKOO_SKIP_VERIFY, &viewed));
    check_damage_is_reported(mapped, original);
    check_damage_is_reported(viewed, original);
    cuckoo_free(mapped);
    cuckoo_free(viewed);
    cuckoo_free(original);
    free(serialized.data);
}

/* Linux's encoding of "user::rw, user:1234:rw, group::---, mask::rw, other::---", as 16-bit words:
 * a version, and then a tag, the permissions and a 32-bit id for each entry. */
static const uint16_t ACL[] = {2,        0,      0x01, 6, 0xffff, 0xffff, 0x02, 6,
                               OTHER_ID, 0,      0x04, 0, 0xffff, 0xffff, 0x10, 6,
                               0xffff,   0xffff, 0x20, 0, 0xffff, 0xffff};
static const char ACCESS_ACL[] = "system.posix_acl_access";

static void a_save_keeps_the_acl_and_inherits_none(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    CHECK(mkdir("acl", 0700) == 0);
    write_file("acl/with", "", 0);
    write_file("acl/without", "", 0);
    CHECK(chmod("acl/without", 0660) == 0);
    if (setxattr("acl/with", ACCESS_ACL, ACL, sizeof ACL, 0) != 0) {
        CHECK_EQUAL(errno, ENOTSUP);
        printf("SKIPPED: %s needs a file system with ACLs\n", __func__);
    } else {
        uint16_t saved_acl[COUNT_OF(ACL)];
        CHECK_OK(cuckoo_save(filter, "acl/with"));
        CHECK(getxattr("acl/with", ACCESS_ACL, saved_acl, sizeof saved_acl) == sizeof ACL);
        CHECK(memcmp(saved_acl, ACL, sizeof ACL) == 0);

        CHECK(setxattr("acl", "system.posix_acl_default", ACL, sizeof ACL, 0) == 0);
        CHECK_OK(cuckoo_save(filter, "acl/without"));
        CHECK(getxattr("acl/without", ACCESS_ACL, NULL, 0) < 0 && errno == ENODATA);
    }
    cuckoo_free(filter);
}

static void a_new_group_inherits_no_permissions_of_the_old_group(void) {
    if (!require_root(__func__))
        return;
    const mode_t modes[][2] = {{0660, 0600}, {0664, 0644}, {0604, 0600}, {06666, 0666}};
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    CHECK(mkdir("groups", 0700) == 0 && chmod("groups", 0777) == 0 && chdir("groups") == 0);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        struct stat status;
        write_file("file", "", 0);
        CHECK(chown("file", OTHER_ID, OTHER_ID) == 0 && chmod("file", modes[i][0]) == 0);
        CHECK(seteuid(NOBODY) == 0);
        CHECK_OK(cuckoo_save(filter, "file"));
        CHECK(seteuid(0) == 0 && stat("file", &status) == 0);
        CHECK_EQUAL(status.st_mode & 07777, modes[i][1]);
    }
    CHECK(chdir("..") == 0);
    cuckoo_free(filter);
}

static void a_killed_save_leaves_no_temporary_file(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 10000});
    CHECK(mkdir("killed", 0700) == 0);
    CHECK_OK(cuckoo_save(filter, "killed/filter"));
    pid_t child = start_child();
    if (child == 0) {
        /* SIGXFSZ kills the process in the middle of the write. */
        const struct rlimit no_core = {0, 0}, one_page = {4096, 4096};
        CHECK(setrlimit(RLIMIT_CORE, &no_core) == 0 && setrlimit(RLIMIT_FSIZE, &one_page) == 0);
        signal(SIGXFSZ, SIG_DFL);
        cuckoo_save(filter, "killed/filter");
        _Exit(0);
    }
    int status = wait_for_child(child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    CHECK_EQUAL(count_files("killed"), 1);
    CHECK(file_matches_filter("killed/filter", filter));
    cuckoo_free(filter);
}

static void mapping_a_fifo_fails_without_blocking(void) {
    CHECK(mkfifo("fifo", 0600) == 0);
    CHECK_NO_HANDLE(cuckoo_map("fifo", 0, &out), CUCKOO_IO_ERROR);
    CHECK_ERROR_CONTAINS("fifo: not a regular file");
}

int main(void) {
    RUN(concurrent_saves_keep_every_key);
    RUN(a_descriptor_path_is_rejected);
    RUN(another_users_symlink_in_a_public_directory_is_not_followed);
    RUN(a_damaged_table_gets_no_new_checksum);
    RUN(a_save_keeps_the_acl_and_inherits_none);
    RUN(a_new_group_inherits_no_permissions_of_the_old_group);
    RUN(a_killed_save_leaves_no_temporary_file);
    RUN(mapping_a_fifo_fails_without_blocking);
    return 0;
}

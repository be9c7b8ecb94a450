/* Saving, loading and mapping. */
#include "system.h"

static mode_t get_permissions(const char *path) {
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return status.st_mode & 07777;
}

static void a_file_contains_the_serialized_bytes(void) {
    CHECK(mkdir("saved", 0700) == 0);
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled_filter(get_layout_options(i, 2000)), *opened[4];
        CHECK_OK(cuckoo_set_user_data(original, 42));
        CHECK_OK(cuckoo_save(original, "saved/filter"));
        CHECK(file_matches_filter("saved/filter", original));
        CHECK_EQUAL(count_files("saved"), 1);

        CHECK_OK(cuckoo_load("saved/filter", 0, &opened[0]));
        CHECK_OK(cuckoo_load("saved/filter", CUCKOO_THREAD_SAFE, &opened[1]));
        CHECK_OK(cuckoo_map("saved/filter", 0, &opened[2]));
        CHECK_OK(cuckoo_map("saved/filter", CUCKOO_SKIP_VERIFY, &opened[3]));
        for (int method = 0; method < 4; method++) {
            CHECK_CONTAINS_RANGE(opened[method], 0, 2000);
            CHECK_EQUAL(get_stats(opened[method]).user_data, 42);
            CHECK_STATUS(cuckoo_clear(opened[method]), method < 2 ? CUCKOO_OK : CUCKOO_READ_ONLY);
            cuckoo_free(opened[method]);
        }
        CHECK(file_matches_filter("saved/filter", original));
        cuckoo_free(original);
    }
}

static void any_valid_file_name_is_accepted(void) {
    char longest_name[256] = {0};
    memset(longest_name, 'n', sizeof longest_name - 1);
    const char *names[] = {"bare", "./with space", "caf\xC3\xA9", longest_name};
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 10});
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CHECK_OK(cuckoo_save(filter, names[i]));
        CHECK(file_matches_filter(names[i], filter));
    }
    cuckoo_free(filter);
}

static void saving_follows_a_symbolic_link(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    CHECK(mkdir("links", 0700) == 0 && symlink("../target", "links/current") == 0);
    /* The target is absent the first time. */
    for (uint64_t key = 0; key < 2; key++) {
        CHECK_OK(cuckoo_add_u64(filter, key));
        CHECK_OK(cuckoo_save(filter, "links/current"));
        CHECK(file_matches_filter("target", filter));
    }
    CHECK(symlink("loop", "loop") == 0);
    CHECK_IO_ERROR(cuckoo_save(filter, "loop"), ELOOP, "loop");
    cuckoo_free(filter);
}

static void errno_and_the_message_identify_the_failure(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10}), *out;
    CHECK(mkdir("parent", 0700) == 0 && mkdir("parent/directory", 0700) == 0);
    write_file("parent/file", "", 0);
    CHECK_IO_ERROR(cuckoo_load("absent", 0, &out), ENOENT, "absent");
    CHECK_IO_ERROR(cuckoo_map("absent", 0, &out), ENOENT, "absent");
    CHECK_IO_ERROR(cuckoo_load("latin-\xE9", 0, &out), ENOENT, "latin-");
    CHECK_IO_ERROR(cuckoo_load("parent/directory", 0, &out), EISDIR, "parent/directory");
    CHECK_IO_ERROR(cuckoo_map("parent/directory", 0, &out), EISDIR, "parent/directory");
    CHECK_IO_ERROR(cuckoo_save(filter, "absent/filter"), ENOENT, "absent/filter");
    CHECK_IO_ERROR(cuckoo_save(filter, "parent/file/filter"), ENOTDIR, "parent/file/filter");
    CHECK_IO_ERROR(cuckoo_save(filter, "parent/directory"), EISDIR, "parent/directory");
    CHECK_EQUAL(count_files("parent"), 2);
    cuckoo_free(filter);
}

static void saving_keeps_permissions(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    mode_t old_mask = umask(027);
    CHECK_OK(cuckoo_save(filter, "private"));
    CHECK_EQUAL(get_permissions("private"), 0640);
    const mode_t modes[] = {0600, 0666, 0754};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        CHECK(chmod("private", modes[i]) == 0);
        CHECK_OK(cuckoo_save(filter, "private"));
        CHECK_EQUAL(get_permissions("private"), modes[i]);
    }
    umask(old_mask);
    cuckoo_free(filter);
}

static void a_denied_save_leaves_the_old_file(void) {
    enum { NOBODY = 65534 };
    cuckoo_filter *old_filter = create_filled_filter((cuckoo_options){.capacity = 10});
    cuckoo_filter *new_filter = create_filled_filter((cuckoo_options){.capacity = 20});
    CHECK(mkdir("locked", 0700) == 0 && chdir("locked") == 0);
    CHECK_OK(cuckoo_save(old_filter, "filter"));
    CHECK(chmod(".", 0555) == 0);

    /* Root bypasses permission checks. */
    uid_t user_id = geteuid();
    CHECK(user_id != 0 || seteuid(NOBODY) == 0);
    CHECK_IO_ERROR(cuckoo_save(new_filter, "filter"), EACCES, "filter");
    CHECK(seteuid(user_id) == 0);

    CHECK(file_matches_filter("filter", old_filter));
    CHECK_EQUAL(count_files("."), 1);
    CHECK(chmod(".", 0700) == 0 && chdir("..") == 0);
    cuckoo_free(old_filter);
    cuckoo_free(new_filter);
}

static void saving_does_not_affect_a_mapped_reader(void) {
    cuckoo_filter *large = create_filled_filter((cuckoo_options){.capacity = 20000}), *mapped;
    cuckoo_filter *tiny = create_filter((cuckoo_options){.capacity = 1});
    CHECK_OK(cuckoo_save(large, "mapped"));
    CHECK_OK(cuckoo_map("mapped", CUCKOO_SKIP_VERIFY, &mapped));

    CHECK_OK(cuckoo_save(mapped, "mapped"));
    CHECK(file_matches_filter("mapped", large));
    CHECK_OK(cuckoo_save(tiny, "mapped"));
    CHECK(file_matches_filter("mapped", tiny));
    CHECK(unlink("mapped") == 0);
    CHECK_CONTAINS_RANGE(mapped, 0, 20000);
    CHECK(cuckoo_equals(mapped, large));
    cuckoo_free(mapped);
    cuckoo_free(large);
    cuckoo_free(tiny);
}

int main(void) {
    RUN(a_file_contains_the_serialized_bytes);
    RUN(any_valid_file_name_is_accepted);
    RUN(saving_follows_a_symbolic_link);
    RUN(errno_and_the_message_identify_the_failure);
    RUN(saving_keeps_permissions);
    RUN(a_denied_save_leaves_the_old_file);
    RUN(saving_does_not_affect_a_mapped_reader);
    return 0;
}

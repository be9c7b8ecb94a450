/* Saving, loading and mapping on Windows. */
#include "../filters.h"

#include <windows.h>

static bool file_equals(const char *path, const cuckoo_filter *expected) {
    cuckoo_filter *loaded;
    CHECK_OK(cuckoo_load(path, 0, &loaded));
    bool is_equal = cuckoo_equals(loaded, expected);
    cuckoo_free(loaded);
    return is_equal;
}

static void a_path_is_utf8(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 10});
    CHECK_OK(cuckoo_save(filter, "caf\xC3\xA9 \xE9\xB3\xA9"));
    CHECK(GetFileAttributesW(L"caf\u00E9 \u9CE9") != INVALID_FILE_ATTRIBUTES);
    CHECK(file_equals(".\\caf\xC3\xA9 \xE9\xB3\xA9", filter));
    CHECK_STATUS(cuckoo_save(filter, "caf\xE9"), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("UTF-8");
    cuckoo_free(filter);
}

static void errno_and_the_message_identify_the_failure(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10}), *out;
    CHECK(CreateDirectoryW(L"directory", NULL));
    CHECK_IO_ERROR(cuckoo_load("absent", 0, &out), ENOENT, "absent");
    CHECK_IO_ERROR(cuckoo_map("absent", 0, &out), ENOENT, "absent");
    CHECK_IO_ERROR(cuckoo_load("directory", 0, &out), EISDIR, "directory");
    CHECK_IO_ERROR(cuckoo_save(filter, "directory"), EISDIR, "directory");
    CHECK_IO_ERROR(cuckoo_save(filter, "absent/filter"), ENOENT, "absent/filter");
    CHECK_IO_ERROR(cuckoo_save(filter, "NUL"), EINVAL, "not a regular file");
    cuckoo_free(filter);
}

static void a_denied_save_leaves_the_old_file(void) {
    cuckoo_filter *old_filter = create_filled_filter((cuckoo_options){.capacity = 10});
    cuckoo_filter *new_filter = create_filled_filter((cuckoo_options){.capacity = 20});
    CHECK_OK(cuckoo_save(old_filter, "protected"));
    /* The C runtime opens a file without permitting its deletion. */
    FILE *reader = fopen("protected", "rb");
    CHECK(reader != NULL);
    CHECK_IO_ERROR(cuckoo_save(new_filter, "protected"), EACCES, "protected");
    fclose(reader);
    CHECK(SetFileAttributesW(L"protected", FILE_ATTRIBUTE_READONLY));
    CHECK_IO_ERROR(cuckoo_save(new_filter, "protected"), EACCES, "protected");
    CHECK(file_equals("protected", old_filter));
    cuckoo_free(old_filter);
    cuckoo_free(new_filter);
}

static void saving_does_not_affect_a_mapped_reader(void) {
    cuckoo_filter *large = create_filled_filter((cuckoo_options){.capacity = 20000}), *mapped;
    cuckoo_filter *tiny = create_filter((cuckoo_options){.capacity = 1});
    CHECK_OK(cuckoo_save(large, "mapped"));
    CHECK_OK(cuckoo_map("mapped", CUCKOO_SKIP_VERIFY, &mapped));
    CHECK_OK(cuckoo_save(tiny, "mapped"));
    CHECK(file_equals("mapped", tiny));
    CHECK_CONTAINS_RANGE(mapped, 0, 20000);
    CHECK_OK(cuckoo_save(mapped, "mapped"));
    CHECK(file_equals("mapped", large));
    cuckoo_free(mapped);
    cuckoo_free(large);
    cuckoo_free(tiny);
}

/* A crash between the two renames of a save leaves the old file under its backup name. */
static void an_interrupted_save_leaves_the_old_filter_readable(void) {
    cuckoo_filter *old_filter = create_filled_filter((cuckoo_options){.capacity = 10}), *mapped,
                  *out;
    cuckoo_filter *new_filter = create_filled_filter((cuckoo_options){.capacity = 20});
    CHECK_OK(cuckoo_save(old_filter, "interrupted"));
    CHECK(MoveFileW(L"interrupted", L"interrupted.cuckoo-backup"));
    CHECK(file_equals("interrupted", old_filter));
    CHECK_OK(cuckoo_map("interrupted", 0, &mapped));
    CHECK_OK(cuckoo_save(new_filter, "interrupted"));
    CHECK(file_equals("interrupted", new_filter));
    CHECK(cuckoo_equals(mapped, old_filter));
    /* The save has discarded the backup, so a deleted filter does not reappear. */
    CHECK(DeleteFileW(L"interrupted"));
    CHECK_IO_ERROR(cuckoo_load("interrupted", 0, &out), ENOENT, "interrupted");
    cuckoo_free(mapped);
    cuckoo_free(old_filter);
    cuckoo_free(new_filter);
}

static DWORD WINAPI save_over_own_mapping(void *filter) {
    for (int save_count = 0; save_count < 100; save_count++) {
        cuckoo_filter *mapped;
        CHECK_OK(cuckoo_map("contended", 0, &mapped));
        CHECK_OK(cuckoo_save(filter, "contended"));
        cuckoo_free(mapped);
    }
    return 0;
}

static void a_reader_always_finds_the_file_during_concurrent_saves(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 10});
    CHECK_OK(cuckoo_save(filter, "contended"));
    HANDLE threads[2];
    for (int index = 0; index < 2; index++) {
        threads[index] = CreateThread(NULL, 0, save_over_own_mapping, filter, 0, NULL);
        CHECK(threads[index] != NULL);
    }
    do {
        CHECK(file_equals("contended", filter));
    } while (WaitForMultipleObjects(2, threads, TRUE, 0) == WAIT_TIMEOUT);
    cuckoo_free(filter);
}

static void no_temporary_file_remains(void) {
    WIN32_FIND_DATAW entry;
    CHECK(FindFirstFileW(L"*.cuckoo-*", &entry) == INVALID_HANDLE_VALUE);
}

int main(void) {
    RUN(a_path_is_utf8);
    RUN(errno_and_the_message_identify_the_failure);
    RUN(a_denied_save_leaves_the_old_file);
    RUN(saving_does_not_affect_a_mapped_reader);
    RUN(an_interrupted_save_leaves_the_old_filter_readable);
    RUN(a_reader_always_finds_the_file_during_concurrent_saves);
    RUN(no_temporary_file_remains);
    return 0;
}

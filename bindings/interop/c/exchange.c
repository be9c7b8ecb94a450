/* Saves or checks filters that contain the golden keys. See ../README.md. */
#include <cuckoo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_COUNT = 1200, SEED = 20270104, USER_DATA = 7 };
/* The schedule of the expiring golden files. */
enum { TTL_MS = 3600000, TICK_MS = 240000, KEYS_PER_TICK = 60, EXPIRED_KEY_COUNT = 360 };
enum { SAVE_TICK = 21, ALL_EXPIRED_TICK = 35 };

static cuckoo_key keys[KEY_COUNT];
static bool has_repeats;
static uint64_t expected_user_data = USER_DATA;

static uint32_t get_copy_count(size_t key_index) {
    if (!has_repeats) {
        return 1;
    }
    return key_index == 0 ? 70000 : 1 + key_index % 5;
}

static void require(bool condition, const char *path, const char *message) {
    if (!condition) {
        fprintf(stderr, "C: %s: %s (last error: %s)\n", path, message, cuckoo_last_error());
        exit(1);
    }
}

static void read_keys(const char *path) {
    static unsigned char bytes[1 << 16];
    static char line[1 << 14];
    size_t used_size = 0;
    FILE *file = fopen(path, "r");
    require(file != NULL, path, "cannot be opened");
    for (size_t i = 0; i < KEY_COUNT; i++) {
        require(fgets(line, sizeof line, file) != NULL, path, "has too few keys");
        size_t len = strcspn(line, "\n") / 2 - 1;
        require(len <= sizeof bytes - used_size, path, "has too many bytes");
        keys[i] = (cuckoo_key){bytes + used_size, len};
        for (size_t j = 0; j < len; j++) {
            require(sscanf(line + 2 + 2 * j, "%2hhx", &bytes[used_size++]) == 1, path,
                    "is not hex");
        }
    }
    fclose(file);
}

static cuckoo_status add_key(cuckoo_filter *f, cuckoo_key key) {
    if (key.len != 8) {
        return cuckoo_add(f, key.data, key.len);
    }
    uint64_t integer = 0;
    for (int i = 0; i < 8; i++) {
        integer |= (uint64_t)((const unsigned char *)key.data)[i] << (8 * i);
    }
    return cuckoo_add_u64(f, integer);
}

static void fill_filter(cuckoo_filter *f, const char *path) {
    for (size_t i = 0; i < KEY_COUNT; i++) {
        for (uint32_t copy = 0; copy < get_copy_count(i); copy++) {
            require(add_key(f, keys[i]) == CUCKOO_OK, path, "a key was rejected");
        }
    }
}

static void save_filter(const char *path) {
    cuckoo_options options = {.struct_size = sizeof options, .capacity = KEY_COUNT, .seed = SEED};
    cuckoo_filter *f = NULL;
    require(cuckoo_new_with_options(&options, &f) == CUCKOO_OK, path,
            "cuckoo_new_with_options failed");
    fill_filter(f, path);
    require(cuckoo_set_user_data(f, USER_DATA) == CUCKOO_OK, path, "setting the user data failed");
    require(cuckoo_save(f, path) == CUCKOO_OK, path, "cannot be saved");
    cuckoo_free(f);
}

static void check_lookups(const char *path) {
    cuckoo_filter *loaded = NULL, *mapped = NULL;
    require(cuckoo_load(path, 0, &loaded) == CUCKOO_OK, path, "cannot be loaded");
    require(cuckoo_map(path, 0, &mapped) == CUCKOO_OK, path, "cannot be mapped");
    bool found[KEY_COUNT];
    require(cuckoo_contains_many(mapped, keys, KEY_COUNT, found) == CUCKOO_OK, path,
            "cuckoo_contains_many failed");
    for (size_t i = 0; i < KEY_COUNT; i++) {
        require(found[i] && cuckoo_contains(loaded, keys[i].data, keys[i].len), path,
                "has a false negative");
    }
    cuckoo_free(loaded);
    cuckoo_free(mapped);
}

static void check_filter(const char *path) {
    check_lookups(path);
    cuckoo_filter *loaded = NULL, *mapped = NULL, *rebuilt = NULL;
    require(cuckoo_load(path, 0, &loaded) == CUCKOO_OK, path, "cannot be loaded");
    require(cuckoo_map(path, 0, &mapped) == CUCKOO_OK, path, "cannot be mapped");
    cuckoo_stats stats = {.struct_size = sizeof stats};
    require(cuckoo_get_stats(loaded, &stats) == CUCKOO_OK, path, "cuckoo_get_stats failed");
    require(stats.seed == SEED && stats.user_data == expected_user_data, path,
            "has the wrong header");
    require(cuckoo_new_like(loaded, 0, &rebuilt) == CUCKOO_OK, path, "cuckoo_new_like failed");
    fill_filter(rebuilt, path);
    require(cuckoo_equals(rebuilt, loaded), path, "differs from the rebuilt filter");
    for (size_t i = 0; i < KEY_COUNT; i++) {
        uint32_t expected = cuckoo_count(rebuilt, keys[i].data, keys[i].len);
        require(expected >= get_copy_count(i) &&
                    cuckoo_count(loaded, keys[i].data, keys[i].len) == expected &&
                    cuckoo_count(mapped, keys[i].data, keys[i].len) == expected,
                path, "has a wrong count");
    }
    cuckoo_free(loaded);
    cuckoo_free(mapped);
    cuckoo_free(rebuilt);
}

static uint64_t get_time_ms(size_t tick) {
    return UINT64_C(1800000000000) + (uint64_t)tick * TICK_MS;
}

static void set_tick(cuckoo_filter *f, size_t tick, const char *path) {
    require(cuckoo_set_time(f, get_time_ms(tick)) == CUCKOO_OK, path, "cannot set the time");
}

static void fill_expiring(cuckoo_filter *f, const char *path) {
    for (size_t i = 0; i < KEY_COUNT; i++) {
        set_tick(f, i / KEYS_PER_TICK, path);
        require(add_key(f, keys[i]) == CUCKOO_OK, path, "a key was rejected");
    }
    set_tick(f, SAVE_TICK, path);
}

static void save_expiring(const char *path) {
    cuckoo_options options = {.struct_size = sizeof options,
                              .capacity = KEY_COUNT,
                              .seed = SEED,
                              .flags = CUCKOO_MANUAL_CLOCK,
                              .ttl_ms = TTL_MS};
    cuckoo_filter *f = NULL;
    require(cuckoo_new_with_options(&options, &f) == CUCKOO_OK, path,
            "cuckoo_new_with_options failed");
    fill_expiring(f, path);
    require(cuckoo_save(f, path) == CUCKOO_OK, path, "cannot be saved");
    cuckoo_free(f);
}

static void check_expiring(const char *path) {
    cuckoo_filter *opened[2] = {NULL, NULL}, *rebuilt = NULL;
    require(cuckoo_load(path, CUCKOO_MANUAL_CLOCK, &opened[0]) == CUCKOO_OK, path,
            "cannot be loaded");
    require(cuckoo_map(path, CUCKOO_MANUAL_CLOCK, &opened[1]) == CUCKOO_OK, path,
            "cannot be mapped");
    require(cuckoo_new_like(opened[0], CUCKOO_MANUAL_CLOCK, &rebuilt) == CUCKOO_OK, path,
            "cuckoo_new_like failed");
    /* This resets the inherited time. */
    require(cuckoo_clear(rebuilt) == CUCKOO_OK, path, "cuckoo_clear failed");
    fill_expiring(rebuilt, path);
    for (size_t index = 0; index < 2; index++) {
        cuckoo_filter *f = opened[index];
        cuckoo_stats stats = {.struct_size = sizeof stats};
        require(cuckoo_get_stats(f, &stats) == CUCKOO_OK, path, "cuckoo_get_stats failed");
        require(stats.ttl_ms == TTL_MS && stats.time_ms == get_time_ms(SAVE_TICK), path,
                "has the wrong TTL or time");
        require(cuckoo_equals(rebuilt, f), path, "differs from the rebuilt filter");
        for (size_t i = EXPIRED_KEY_COUNT; i < KEY_COUNT; i++) {
            require(cuckoo_contains(f, keys[i].data, keys[i].len), path, "has a false negative");
        }
        set_tick(f, ALL_EXPIRED_TICK, path);
        for (size_t i = 0; i < KEY_COUNT; i++) {
            require(!cuckoo_contains(f, keys[i].data, keys[i].len), path, "has an expired key");
        }
        cuckoo_free(f);
    }
    cuckoo_free(rebuilt);
}

int main(int argc, char **argv) {
    require(argc > 3, argv[0],
            "usage: find|save|check[-repeats|-expiring|-no-user-data] KEYS FILE...");
    read_keys(argv[2]);
    has_repeats = strstr(argv[1], "-repeats") != NULL;
    if (strstr(argv[1], "-no-user-data") != NULL) {
        expected_user_data = 0;
    }
    const bool is_expiring = strstr(argv[1], "-expiring") != NULL;
    for (int i = 3; i < argc; i++) {
        if (strncmp(argv[1], "save", 4) == 0) {
            (is_expiring ? save_expiring : save_filter)(argv[i]);
        } else if (strcmp(argv[1], "find") == 0) {
            check_lookups(argv[i]);
        } else {
            (is_expiring ? check_expiring : check_filter)(argv[i]);
        }
    }
    return 0;
}

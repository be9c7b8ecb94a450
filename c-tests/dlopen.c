/* Loads and unloads the shared library, as a plugin host does. The argument is its path. */
#include "check.h"

#include <dlfcn.h>
#include <pthread.h>

static const char *library_path;

/* C99 has no cast from the object pointer that dlsym returns to a function pointer. */
#define LOAD_SYMBOL(library, name, function)                                                       \
    do {                                                                                           \
        void *symbol = dlsym(library, name);                                                       \
        CHECK(symbol != NULL);                                                                     \
        memcpy(&(function), &symbol, sizeof symbol);                                               \
    } while (0)

static void *load_use_and_unload(void *unused) {
    cuckoo_status (*create)(uint64_t, double, cuckoo_filter **);
    cuckoo_status (*save)(const cuckoo_filter *, const char *);
    cuckoo_status (*open[2])(const char *, uint64_t, cuckoo_filter **);
    cuckoo_status (*add)(cuckoo_filter *, uint64_t);
    bool (*contains)(const cuckoo_filter *, uint64_t);
    void (*destroy)(cuckoo_filter *);
    const char *(*last_error)(void);

    void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        FAIL("%s", dlerror());
    LOAD_SYMBOL(library, "cuckoo_new", create);
    LOAD_SYMBOL(library, "cuckoo_add_u64", add);
    LOAD_SYMBOL(library, "cuckoo_contains_u64", contains);
    LOAD_SYMBOL(library, "cuckoo_save", save);
    LOAD_SYMBOL(library, "cuckoo_map", open[0]);
    LOAD_SYMBOL(library, "cuckoo_load", open[1]);
    LOAD_SYMBOL(library, "cuckoo_free", destroy);
    LOAD_SYMBOL(library, "cuckoo_last_error", last_error);

    /* Errors, file access and thread-safe filters could initialize thread-local state. */
    cuckoo_filter *filter;
    CHECK_EQUAL(create(0, 0.01, &filter), CUCKOO_INVALID_ARGUMENT);
    CHECK(strstr(last_error(), "capacity") != NULL);
    /* So could generating a seed. At this low load, no result below depends on the seed. */
    CHECK_EQUAL(create(4000, 0.01, &filter), CUCKOO_OK);
    for (uint64_t key = 0; key < 2000; key++)
        CHECK_EQUAL(add(filter, key), CUCKOO_OK);
    CHECK(contains(filter, 0));
    CHECK_EQUAL(save(filter, "saved"), CUCKOO_OK);
    destroy(filter);
    CHECK_EQUAL(open[0]("saved", 0, &filter), CUCKOO_OK);
    destroy(filter);
    CHECK_EQUAL(open[1]("saved", CUCKOO_THREAD_SAFE, &filter), CUCKOO_OK);
    CHECK_EQUAL(add(filter, 0), CUCKOO_OK);
    destroy(filter);
    CHECK(dlclose(library) == 0);
    return unused;
}

/* A thread-local destructor that points into unloaded code would crash at thread exit. */
static void a_thread_may_exit_after_the_unload(void) {
    for (int round = 0; round < 20; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, load_use_and_unload, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
}

static void the_library_can_be_reloaded_repeatedly(void) {
    for (int round = 0; round < 20; round++)
        load_use_and_unload(NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    library_path = argv[1];
    RUN(a_thread_may_exit_after_the_unload);
    RUN(the_library_can_be_reloaded_repeatedly);
    return 0;
}

/* Reading the gzipped IDX files in which the data set comes. */
#include "images.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <zlib.h>

const char *const class_names[CLASSES] = {"T-shirt", "trousers", "pullover", "dress", "coat",
                                          "sandal",  "shirt",    "sneaker",  "bag",   "ankle boot"};

/* The header is two zeros, 8 for bytes, the rank, and four bytes for each extent. */
static bool read_idx(unsigned char *values, int count, const char *folder, const char *part, const char *kind, int rank)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%s-idx%d-ubyte.gz", folder, part, kind, rank);
    gzFile file = gzopen(path, "rb");
    if (!file) {
        fprintf(stderr, "cannot read %s: %s\n", path, strerror(errno));
        return false;
    }
    unsigned char header[16];
    const unsigned char magic[] = {0, 0, 8, (unsigned char)rank};
    bool whole = gzread(file, header, (unsigned)(4 + 4 * rank)) == 4 + 4 * rank &&
                 memcmp(header, magic, sizeof magic) == 0 && gzread(file, values, (unsigned)count) == count;
    gzclose(file);
    if (!whole)
        fprintf(stderr, "%s is damaged, or is not Fashion-MNIST\n", path);
    return whole;
}

bool read_images(unsigned char *pixels, unsigned char *labels, int count, const char *folder, const char *part)
{
    if (!read_idx(pixels, count * PIXELS, folder, part, "images", 3) ||
        !read_idx(labels, count, folder, part, "labels", 1))
        return false;
    for (int image = 0; image < count; image++) {
        if (labels[image] >= CLASSES) {
            fprintf(stderr, "%s has a label of %d, so it is not Fashion-MNIST\n", folder, labels[image]);
            return false;
        }
    }
    return true;
}

double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

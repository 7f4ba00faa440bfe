/* Reading the gzipped IDX files in which the data set comes. */
#include "fashion.h"

#include <errno.h>
#include <stdio.h>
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

bool read_images(image_set *set, const char *folder, const char *part)
{
    static unsigned char pixels[IMAGES * PIXELS];
    static unsigned char labels[IMAGES];
    if (!read_idx(pixels, IMAGES * PIXELS, folder, part, "images", 3) ||
        !read_idx(labels, IMAGES, folder, part, "labels", 1))
        return false;
    for (int image = 0; image < IMAGES; image++) {
        if (labels[image] >= CLASSES) {
            fprintf(stderr, "%s has a label of %d, so it is not Fashion-MNIST\n", folder, labels[image]);
            return false;
        }
        set->labels[image] = labels[image];
        for (int i = 0; i < PIXELS; i++)
            set->pixels[image][i] = (float)pixels[image * PIXELS + i] / 255;
    }
    return true;
}

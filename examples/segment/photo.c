#include "photo.h"

#include "segment.h"

#include <SDL_image.h>
#include <libexif/exif-data.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_PIXELS = 2 << 20,
    LONGEST_SIDE = 4096 /* of a texture, on an old GPU */
};

/* These are markers of JPEG. From the first to the last, none has a length after it. */
enum {
    FIRST_RESTART = 0xD0,
    END_OF_IMAGE = 0xD9
};

/* How the stored pixels become upright ones: the axes are swapped first. */
typedef struct turn {
    bool swap, flip_x, flip_y;
} turn;

/* Cameras store a portrait on its side, and say so in a tag. libexif finds that only in a JPEG. */
static turn turn_of(const char *path)
{
    static const turn turns[] = {{0, 0, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1},
                                 {1, 0, 0}, {1, 1, 0}, {1, 1, 1}, {1, 0, 1}};
    ExifData *exif = exif_data_new_from_file(path);
    if (!exif)
        return turns[0];
    const ExifEntry *tag = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = tag && tag->size >= 2 ? exif_get_short(tag->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return turns[orientation >= 1 && orientation <= 8 ? orientation - 1 : 0];
}

/* The mean of an upright box of pixels, over white. */
static void average(uint8_t *to, const SDL_Surface *stored, turn by, const photo *of, SDL_Rect box)
{
    uint64_t sums[3] = {0};
    for (int y = box.y; y < box.y + box.h; y++) {
        for (int x = box.x; x < box.x + box.w; x++) {
            size_t across = (size_t)(by.flip_x ? of->full_width - 1 - x : x);
            size_t down = (size_t)(by.flip_y ? of->full_height - 1 - y : y);
            const uint8_t *row = (const uint8_t *)stored->pixels + (by.swap ? across : down) * (size_t)stored->pitch;
            const uint8_t *pixel = row + 4 * (by.swap ? down : across);
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += (unsigned)(pixel[channel] * pixel[3] + 255 * (255 - pixel[3]));
        }
    }
    for (int channel = 0; channel < 3; channel++)
        to[channel] = (uint8_t)(sums[channel] / (UINT64_C(255) * (unsigned)box.w * (unsigned)box.h));
    to[3] = 255;
}

static int scaled(int value, int to, int from)
{
    return (int)((int64_t)value * to / from);
}

static bool shrink(photo *loaded, const SDL_Surface *stored, turn by)
{
    int full_width = loaded->full_width = by.swap ? stored->h : stored->w;
    int full_height = loaded->full_height = by.swap ? stored->w : stored->h;
    double factor = SDL_min(SDL_sqrt(MOST_PIXELS / ((double)full_width * full_height)), 1);
    factor = SDL_min(factor, (double)LONGEST_SIDE / SDL_max(full_width, full_height));
    int width = SDL_max((int)(full_width * factor), 1);
    int height = SDL_max((int)(full_height * factor), 1);
    loaded->pixels = SDL_CreateRGBSurfaceWithFormat(0, width, height, 32, SDL_PIXELFORMAT_RGBA32);
    if (!loaded->pixels)
        return false;
    uint8_t *to = loaded->pixels->pixels;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, to += 4) {
            SDL_Rect box = {scaled(x, full_width, width), scaled(y, full_height, height), 0, 0};
            box.w = scaled(x + 1, full_width, width) - box.x;
            box.h = scaled(y + 1, full_height, height) - box.y;
            average(to, stored, by, loaded, box);
        }
    }
    return true;
}

/* A JPEG has no alpha. SDL_image gives one of four channels as it is stored: CMYK, with 255 for no ink. */
static void mix_inks(SDL_Surface *picture)
{
    for (int y = 0; y < picture->h; y++) {
        Uint8 *ink = (Uint8 *)picture->pixels + (ptrdiff_t)y * picture->pitch;
        for (int x = 0; x < picture->w; x++, ink += 4) {
            Uint32 colour = SDL_MapRGB(picture->format, (Uint8)(ink[0] * ink[3] / 255), (Uint8)(ink[1] * ink[3] / 255),
                                       (Uint8)(ink[2] * ink[3] / 255));
            memcpy(ink, &colour, sizeof colour);
        }
    }
}

/* Looks for the marker that ends a JPEG. Other data may follow it, and a thumbnail in a segment has one of its own. */
static bool is_whole_jpeg(const Uint8 *bytes, size_t size)
{
    for (size_t at = 0; at + 1 < size; at++) {
        int marker = bytes[at] == 0xFF ? bytes[at + 1] : 0;
        if (marker == END_OF_IMAGE)
            return true;
        bool starts_segment = marker >= 0xC0 && marker < 0xFF && (marker < FIRST_RESTART || marker > END_OF_IMAGE);
        if (starts_segment && at + 3 < size)
            at += 1 + 256 * (size_t)bytes[at + 2] + bytes[at + 3];
    }
    return false;
}

static SDL_Surface *decode(const char *path, bool *is_truncated)
{
    SDL_RWops *file = SDL_RWFromFile(path, "rb");
    if (!file)
        return NULL;
    bool is_jpeg = IMG_isJPG(file);
    size_t size = 0;
    Uint8 *bytes = is_jpeg ? SDL_LoadFile_RW(file, &size, 0) : NULL;
    SDL_RWclose(file);
    *is_truncated = bytes && !is_whole_jpeg(bytes, size);
    SDL_free(bytes);
    SDL_Surface *decoded = IMG_Load(path);
    if (decoded && is_jpeg && decoded->format->Amask)
        mix_inks(decoded);
    return decoded;
}

bool photo_load(photo *loaded, const char *path)
{
    SDL_Surface *decoded = decode(path, &loaded->is_truncated);
    if (!decoded)
        return false;
    SDL_Surface *stored = SDL_ConvertSurfaceFormat(decoded, SDL_PIXELFORMAT_RGBA32, 0);
    SDL_FreeSurface(decoded);
    if (stored && (stored->w == 0 || stored->h == 0))
        SDL_SetError("it has no pixels");
    bool done = stored && stored->w > 0 && stored->h > 0 && shrink(loaded, stored, turn_of(path));
    SDL_FreeSurface(stored);
    return done;
}

static bool save_whole(SDL_Surface *picture, const char *path)
{
    char *draft = NULL;
    if (SDL_asprintf(&draft, "%s.part", path) < 0)
        return false;
    bool done = IMG_SavePNG(picture, draft) == 0;
    if (done && rename(draft, path) != 0)
        done = SDL_SetError("%s", strerror(errno)) == 0;
    if (!done)
        remove(draft);
    SDL_free(draft);
    return done;
}

bool photo_save_mask(const photo *of, const uint8_t *mask, const char *path)
{
    static const SDL_Color colours[REGIONS] = REGION_COLOURS;
    SDL_Surface *full = SDL_CreateRGBSurfaceWithFormat(0, of->full_width, of->full_height, 8, SDL_PIXELFORMAT_INDEX8);
    if (!full)
        return false;
    SDL_SetPaletteColors(full->format->palette, colours, 0, REGIONS);
    for (int y = 0; y < full->h; y++) {
        const uint8_t *from = mask + (ptrdiff_t)scaled(y, of->pixels->h, full->h) * of->pixels->w;
        uint8_t *to = (uint8_t *)full->pixels + (ptrdiff_t)y * full->pitch;
        for (int x = 0; x < full->w; x++)
            to[x] = from[scaled(x, of->pixels->w, full->w)];
    }
    bool done = save_whole(full, path);
    SDL_FreeSurface(full);
    return done;
}

#include "view.h"

#include <fontconfig/fontconfig.h>

#include <stdio.h>

enum {
    PANEL = 280, /* its width, at the left */
    MARGIN = 14,
    INNER = PANEL - 2 * MARGIN,
    ROW = 30,
    GAP = 6,
    BARS = 110 /* the histogram's height */
};

static const SDL_Color regions[REGIONS] = REGION_COLOURS;
static const SDL_Color ground = {24, 25, 28, 255};
static const SDL_Color panel = {38, 40, 45, 255};
static const SDL_Color face = {58, 61, 68, 255};
static const SDL_Color chosen = {96, 101, 113, 255};
static const SDL_Color ink = {236, 237, 240, 255};
static const SDL_Color faint = {165, 169, 178, 255};

static TTF_Font *open_font(void)
{
    FcPattern *wanted = FcNameParse((const FcChar8 *)"sans-serif");
    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(NULL, wanted, &result);
    FcChar8 *path = NULL;
    TTF_Font *font = NULL;
    if (found && FcPatternGetString(found, FC_FILE, 0, &path) == FcResultMatch)
        font = TTF_OpenFont((const char *)path, 14);
    else
        SDL_SetError("no font is installed");
    FcPatternDestroy(found);
    FcPatternDestroy(wanted);
    return font;
}

bool view_open(view *self)
{
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0 || TTF_Init() != 0)
        return false;
    self->window =
        SDL_CreateWindow("Segment", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1120, 630, SDL_WINDOW_RESIZABLE);
    self->renderer = self->window ? SDL_CreateRenderer(self->window, -1, 0) : NULL;
    if (!self->renderer)
        return false;
    SDL_SetWindowMinimumSize(self->window, 2 * PANEL, 480);
    self->font = open_font();
    return self->font != NULL;
}

void view_close(view *self)
{
    TTF_CloseFont(self->font);
    SDL_DestroyRenderer(self->renderer);
    SDL_DestroyWindow(self->window);
    TTF_Quit();
    SDL_Quit();
}

bool view_resize_layers(view *self, int width, int height)
{
    SDL_Texture *made[LAYERS];
    bool done = true;
    for (int i = 0; i < LAYERS; i++) {
        made[i] = SDL_CreateTexture(self->renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STREAMING, width, height);
        done = done && made[i];
    }
    for (int i = 0; i < LAYERS; i++) {
        SDL_Texture *spare = done ? self->layers[i] : made[i];
        self->layers[i] = done ? made[i] : self->layers[i];
        if (spare)
            SDL_DestroyTexture(spare);
    }
    if (done) {
        SDL_SetTextureBlendMode(self->layers[SCRIBBLE_LAYER], SDL_BLENDMODE_BLEND);
        self->size = (SDL_Point){width, height};
    }
    return done;
}

void view_set_layer(view *self, layer which, const void *rgba)
{
    SDL_UpdateTexture(self->layers[which], NULL, rgba, 4 * self->size.x);
}

static void fill(view *self, SDL_Rect area, SDL_Color colour)
{
    SDL_SetRenderDrawColor(self->renderer, colour.r, colour.g, colour.b, colour.a);
    SDL_RenderFillRect(self->renderer, &area);
}

/* Wraps at the width, or with 0 not at all. Gives the height. */
static int print(view *self, int x, int y, int width, SDL_Color colour, const char *text)
{
    SDL_Surface *letters = *text ? TTF_RenderUTF8_Blended_Wrapped(self->font, text, colour, (Uint32)width) : NULL;
    if (!letters)
        return 0;
    SDL_Texture *texture = SDL_CreateTextureFromSurface(self->renderer, letters);
    const SDL_Rect area = {x, y, letters->w, letters->h};
    SDL_RenderCopy(self->renderer, texture, NULL, &area);
    SDL_DestroyTexture(texture);
    SDL_FreeSurface(letters);
    return area.h;
}

static void draw_button(view *self, int which, SDL_Rect area, int indent, bool is_on, const char *label)
{
    self->buttons[which] = area;
    fill(self, area, is_on ? chosen : face);
    SDL_RenderSetClipRect(self->renderer, &(SDL_Rect){area.x, area.y, area.w - GAP, area.h});
    print(self, area.x + indent, area.y + (ROW - TTF_FontHeight(self->font)) / 2, 0, ink, label);
    SDL_RenderSetClipRect(self->renderer, NULL);
}

static void draw_photo(view *self, const scene *shown, SDL_Rect room)
{
    if (!self->layers[PHOTO_LAYER]) {
        print(self, room.x + room.w / 2 - 64, room.h / 2, 0, faint, "Drop a photo here");
        return;
    }
    double zoom = SDL_min((double)room.w / self->size.x, (double)room.h / self->size.y);
    int width = SDL_max((int)SDL_lround(self->size.x * zoom), 1);
    int height = SDL_max((int)SDL_lround(self->size.y * zoom), 1);
    self->canvas = (SDL_Rect){room.x + (room.w - width) / 2, (room.h - height) / 2, width, height};
    layer below = shown->result && shown->shows_overlay ? OVERLAY_LAYER : PHOTO_LAYER;
    SDL_RenderCopy(self->renderer, self->layers[below], NULL, &self->canvas);
    SDL_RenderCopy(self->renderer, self->layers[SCRIBBLE_LAYER], NULL, &self->canvas);
}

/* Each of the panel's parts takes its top, and gives that of the next. */

static int draw_regions(view *self, const scene *shown, int top)
{
    for (int region = 0; region < REGIONS; region++, top += ROW + GAP) {
        double share = 0;
        for (int bin = 0; bin < BINS && shown->result; bin++)
            share += 100.0 * (double)shown->result->histogram[region][bin] / self->size.x / self->size.y;
        char label[64];
        snprintf(label, sizeof label, shown->result ? "Region %d: %.0f%%" : "Region %d", region + 1, share);
        draw_button(self, PICK_REGION + region, (SDL_Rect){MARGIN, top, INNER, ROW}, ROW + GAP, region == shown->region,
                    label);
        fill(self, (SDL_Rect){MARGIN + GAP, top + GAP, ROW - 2 * GAP, ROW - 2 * GAP}, regions[region]);
    }
    return top + GAP;
}

static int draw_commands(view *self, const scene *shown, int top)
{
    const int half = (INNER - GAP) / 2;
    const int right = MARGIN + half + GAP;
    draw_button(self, UNDO, (SDL_Rect){MARGIN, top, half, ROW}, 2 * GAP, false, "Undo");
    draw_button(self, CLEAR, (SDL_Rect){right, top, half, ROW}, 2 * GAP, false, "Clear");
    top += ROW + GAP;
    draw_button(self, SAVE, (SDL_Rect){MARGIN, top, half, ROW}, 2 * GAP, false, "Save mask");
    draw_button(self, TOGGLE_OVERLAY, (SDL_Rect){right, top, half, ROW}, 2 * GAP, false,
                shown->shows_overlay ? "Show photo" : "Show regions");
    return top + ROW + MARGIN;
}

/* The regions stand side by side in each bin. Heights go by the square root, or the last bin would hide the others. */
static int draw_histogram(view *self, const segmentation *result, int top)
{
    top += print(self, MARGIN, top, 0, faint, "Pixels by confidence") + GAP;
    fill(self, (SDL_Rect){MARGIN, top, INNER, BARS}, ground);
    int64_t most = 1;
    for (int i = 0; i < REGIONS * BINS && result; i++)
        most = SDL_max(most, result->histogram[i % REGIONS][i / REGIONS]);
    const int width = INNER / (REGIONS * BINS);
    for (int i = 0; i < REGIONS * BINS && result; i++) {
        int64_t count = result->histogram[i % REGIONS][i / REGIONS];
        int height = (int)((BARS - GAP) * SDL_sqrt((double)count / (double)most));
        fill(self, (SDL_Rect){MARGIN + GAP + i * width, top + BARS - height, width - 1, height}, regions[i % REGIONS]);
    }
    top += BARS + 2;
    print(self, MARGIN + INNER - 38, top, 0, faint, "100%");
    return top + print(self, MARGIN, top, 0, faint, "33%") + MARGIN;
}

static void draw_menu(view *self, const scene *shown, int top)
{
    const progress *now = shown->progress;
    draw_button(self, TOGGLE_MENU, (SDL_Rect){MARGIN, top, INNER, ROW}, ROW, shown->shows_menu,
                now->device < 0 ? "No device" : now->devices[now->device]);
    for (int line = 0; line < 6; line++)
        fill(self, (SDL_Rect){MARGIN + 9 + line, top + 12 + line, 12 - 2 * line, 1}, ink);
    for (int i = 0; i < now->device_count && shown->shows_menu; i++)
        draw_button(self, PICK_DEVICE + i, (SDL_Rect){MARGIN, top + (i + 1) * ROW, 2 * INNER, ROW}, ROW,
                    i == now->device, now->devices[i]);
}

void view_draw(view *self, const scene *shown)
{
    int width = 0;
    int height = 0;
    SDL_GetRendererOutputSize(self->renderer, &width, &height);
    SDL_memset(self->buttons, 0, sizeof self->buttons);
    fill(self, (SDL_Rect){0, 0, width, height}, ground);
    draw_photo(self, shown, (SDL_Rect){PANEL, 0, width - PANEL, height});
    fill(self, (SDL_Rect){0, 0, PANEL, height}, panel);
    int top = draw_commands(self, shown, draw_regions(self, shown, ROW + 2 * MARGIN));
    if (shown->progress->phase < NO_OPENCL)
        top = draw_histogram(self, shown->result, top);
    top += print(self, MARGIN, top, INNER, ink, shown->headline) + GAP;
    print(self, MARGIN, top, INNER, faint, shown->detail);
    draw_menu(self, shown, MARGIN);
    SDL_RenderPresent(self->renderer);

    char title[TEXT_BYTES];
    snprintf(title, sizeof title, "%s - %s", shown->name ? shown->name : "Segment", shown->headline);
    SDL_SetWindowTitle(self->window, title);
}

/* The open menu comes last among the buttons, and covers the others. */
int view_action_at(const view *self, SDL_Point point)
{
    int which = (int)SDL_arraysize(self->buttons) - 1;
    while (which > NOTHING && !SDL_PointInRect(&point, &self->buttons[which]))
        which--;
    return which;
}

SDL_Point view_pixel_at(const view *self, SDL_Point point)
{
    return (SDL_Point){(point.x - self->canvas.x) * self->size.x / self->canvas.w,
                       (point.y - self->canvas.y) * self->size.y / self->canvas.h};
}

// Tells invisible characters that hide text from those that an emoji or a script needs.

#include "hidden.h"

#include <string.h>

typedef struct {
  uint32_t first, last;
} range;

// Unicode's default-ignorable code points, and the interlinear annotation marks.
static const range INVISIBLE[] = {
    {0x00AD, 0x00AD},   {0x034F, 0x034F},  {0x061C, 0x061C}, {0x115F, 0x1160}, {0x17B4, 0x17B5},
    {0x180B, 0x180F},   {0x200B, 0x200F},  {0x202A, 0x202E}, {0x2060, 0x206F}, {0x3164, 0x3164},
    {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},  {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFFB}, {0x1BCA0, 0x1BCA3},
    {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}};
// The rest go by block, which also covers characters that Unicode has yet to add.
static const range EMOJI[] = {
    {0x00A9, 0x00A9}, {0x00AE, 0x00AE}, {0x203C, 0x203C}, {0x2049, 0x2049},
    {0x2122, 0x2122}, {0x2139, 0x2139}, {0x2190, 0x21FF}, {0x2300, 0x23FF},
    {0x24C2, 0x24C2}, {0x25A0, 0x27BF}, {0x2934, 0x2935}, {0x2B00, 0x2BFF},
    {0x3030, 0x3030}, {0x303D, 0x303D}, {0x3297, 0x3299}, {0x1F000, 0x1FAFF}};
// Arabic to Sinhala, Tibetan, Myanmar, Khmer, Mongolian, Tifinagh, Arabic forms and Adlam.
static const range JOINING[] = {{0x0600, 0x0DFF},  {0x0F00, 0x109F}, {0x1780, 0x18AF},
                                {0x2D30, 0x2D7F},  {0xFB50, 0xFDFF}, {0xFE70, 0xFEFC},
                                {0x1E900, 0x1E95F}};
// Thai, Lao, Tibetan, Myanmar and Khmer put no spaces between words.
static const range UNSPACED[] = {{0x0E00, 0x109F}, {0x1780, 0x17FF}};
static const range RIGHT_TO_LEFT[] = {
    {0x0590, 0x08FF}, {0xFB1D, 0xFDFF}, {0xFE70, 0xFEFC}, {0x1E800, 0x1EFFF}};
static const range IDEOGRAPHS[] = {{0x3400, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x3FFFF}};
// Myanmar and mathematical symbols.
static const range WITH_VARIANTS[] = {{0x1000, 0x109F}, {0x2200, 0x22FF}, {0x2A00, 0x2AFF}};
static const range MONGOLIAN[] = {{0x1820, 0x18AF}};

static bool in_ranges(uint32_t c, const range *ranges, size_t count) {
  for (size_t i = 0; i < count && ranges[i].first <= c; i++) {
    if (c <= ranges[i].last) return true;
  }
  return false;
}

#define IN(c, ranges) in_ranges(c, ranges, sizeof ranges / sizeof *ranges)

enum {
  ARABIC_LETTER_MARK = 0x061C,
  ZERO_WIDTH_SPACE = 0x200B,
  NON_JOINER = 0x200C,
  JOINER = 0x200D,
  LEFT_TO_RIGHT_MARK = 0x200E,
  RIGHT_TO_LEFT_MARK = 0x200F,
  KEYCAP = 0x20E3,
  TEXT_STYLE = 0xFE0E,
  EMOJI_STYLE = 0xFE0F,
  BLACK_FLAG = 0x1F3F4,
};

// The host hands over valid UTF-8 only. Past the end, the character is 0.
static uint32_t next_character(hc_str text, size_t *at) {
  if (*at >= text.len) return 0;
  uint32_t c = (unsigned char)text.ptr[(*at)++];
  if (c < 0x80) return c;
  int more = c < 0xE0 ? 1 : c < 0xF0 ? 2 : 3;
  c &= 0x3Fu >> more;
  while (more--) c = c << 6 | (text.ptr[(*at)++] & 0x3F);
  return c;
}

// The length of the tags at `at`, if they spell the flag of England, Scotland or Wales. Other
// tags after a black flag show as a plain black flag, and could spell anything.
static size_t flag_tags(hc_str text, size_t at) {
  static const char *const FLAGS[] = {
      "\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
      "\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
      "\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
  };
  for (size_t i = 0; i < sizeof FLAGS / sizeof *FLAGS; i++) {
    size_t len = strlen(FLAGS[i]);
    if (text.len - at >= len && memcmp(text.ptr + at, FLAGS[i], len) == 0) return len;
  }
  return 0;
}

// Whether invisible `c` has work to do after `before`, the last character that was kept. A run of
// invisible characters never has, apart from the joiner after an emoji's style selector.
static bool is_needed(uint32_t before, uint32_t c, uint32_t after, bool right_to_left) {
  if (c == JOINER && (before == EMOJI_STYLE || IN(before, EMOJI))) return IN(after, EMOJI);
  if (IN(before, INVISIBLE)) return false;
  switch (c) {
  case JOINER:
  case NON_JOINER:
    return IN(before, JOINING);
  case ZERO_WIDTH_SPACE:
    return IN(before, UNSPACED) && IN(after, UNSPACED);
  case ARABIC_LETTER_MARK:
  case LEFT_TO_RIGHT_MARK:
  case RIGHT_TO_LEFT_MARK:
    return right_to_left;
  case TEXT_STYLE:
  case EMOJI_STYLE:
    return IN(before, EMOJI) || (after == KEYCAP && (before == '#' || before == '*' ||
                                                     (before >= '0' && before <= '9')));
  }
  if (c >= 0x180B && c <= 0x180F) return IN(before, MONGOLIAN);
  if (c >= 0xFE00 && c <= 0xFE02) return IN(before, IDEOGRAPHS) || IN(before, WITH_VARIANTS);
  // Registered variants of ideographs use the low selectors. All 240 would carry a byte each.
  return c >= 0xE0100 && c <= 0xE011F && IN(before, IDEOGRAPHS);
}

hc_str without_hidden(hc_str text, size_t *removed) {
  bool invisible = false, right_to_left = false;
  for (size_t at = 0; at < text.len;) {
    uint32_t c = next_character(text, &at);
    if (c < 0x80) continue;
    if (IN(c, INVISIBLE)) {
      invisible = true;
    } else if (IN(c, RIGHT_TO_LEFT)) {
      right_to_left = true;
    }
  }
  if (!invisible) return text;

  char *kept = hc_alloc(text.len + 1);
  size_t len = 0;
  uint32_t before = 0;
  for (size_t at = 0; at < text.len;) {
    size_t start = at;
    uint32_t c = next_character(text, &at);
    size_t ahead = at;
    if (IN(c, INVISIBLE) && !is_needed(before, c, next_character(text, &ahead), right_to_left)) {
      ++*removed;
      continue;
    }
    if (c == BLACK_FLAG) at += flag_tags(text, at);
    memcpy(kept + len, text.ptr + start, at - start);
    len += at - start;
    before = c;
  }
  return (hc_str){kept, len};
}

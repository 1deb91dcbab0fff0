/* What Fortran's descriptors say, in Tailrace's terms. */
#ifndef TR_FORTRAN_DESCRIPTOR_H
#define TR_FORTRAN_DESCRIPTOR_H

#include <ISO_Fortran_binding.h>
#include <tailrace.h>

/* Describe an argument that is lent with `mode`. With `brief`, it may be the value of an
 * expression, which is gone when the call returns; the caller then sets `context` to the place
 * of the program's call. */
void tr_descriptor_layout(const CFI_cdesc_t *argument, tr_mode mode, bool brief, tr_buffer *layout);

/* TR_RECORD for a type that strategies have no name for, and TR_OPAQUE if the compiler won't say.
 */
tr_kind tr_descriptor_kind(const CFI_cdesc_t *argument);

size_t tr_descriptor_trimmed(const CFI_cdesc_t *text);
char *tr_descriptor_text(const CFI_cdesc_t *text, char *room, size_t bytes);

/* Declare `name` as a C string on the stack, from a `character(len=*)` less its trailing blanks. */
#define TR_FORTRAN_TEXT(name, text)                                                                \
    char name[tr_descriptor_trimmed(text) + 1];                                                    \
    tr_descriptor_text(text, name, sizeof(name))

#endif

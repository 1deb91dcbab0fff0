/* A library calls another through a table of addresses, which its relocations describe. The
 * layout is the System V ABI's for 64-bit machines, whose relocations all have addends. */
#include "adios2_common/imports.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct redirection {
    const char *word, *symbol;
    void *replacement;
    size_t count;
} redirection;

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */
static const Elf64_Phdr *find_segment(const struct dl_phdr_info *library, Elf64_Word type) {
    for (int i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == type) return &library->dlpi_phdr[i];
    return NULL;
}

static Elf64_Xword dynamic_value(const struct dl_phdr_info *library, Elf64_Sxword tag) {
    const Elf64_Phdr *segment = find_segment(library, PT_DYNAMIC);
    if (!segment) return 0;
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(library->dlpi_addr + segment->p_vaddr);
         entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

/* glibc adds the load address to these entries on most machines, but not on all. */
static const void *dynamic_table(const struct dl_phdr_info *library, Elf64_Sxword tag) {
    Elf64_Addr address = dynamic_value(library, tag);
    return (const void *)(address < library->dlpi_addr ? library->dlpi_addr + address : address);
}

/* The loader makes the whole pages of the RELRO segment read-only once it has filled them. */
static bool store(const struct dl_phdr_info *library, Elf64_Addr offset, void *value) {
    Elf64_Addr page_bytes = (Elf64_Addr)sysconf(_SC_PAGESIZE), page = offset / page_bytes;
    const Elf64_Phdr *relro = find_segment(library, PT_GNU_RELRO);
    bool sealed = relro && page >= relro->p_vaddr / page_bytes &&
                  page < (relro->p_vaddr + relro->p_memsz) / page_bytes;
    void *start = (void *)(library->dlpi_addr + page * page_bytes);
    if (sealed && mprotect(start, page_bytes, PROT_READ | PROT_WRITE) != 0) return false;
    *(void **)(library->dlpi_addr + offset) = value;
    if (sealed) (void)mprotect(start, page_bytes, PROT_READ);
    return true;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static void redirect_table(const struct dl_phdr_info *library, Elf64_Sxword table,
                           Elf64_Sxword bytes, redirection *wanted) {
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    const Elf64_Rela *relocations = dynamic_table(library, table);
    size_t count = dynamic_value(library, bytes) / sizeof *relocations;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_shndx == SHN_UNDEF && strcmp(names + symbol->st_name, wanted->symbol) == 0)
            wanted->count += store(library, relocations[i].r_offset, wanted->replacement);
    }
}

static int redirect_library(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    redirection *wanted = data;
    const char *name = strrchr(library->dlpi_name, '/');
    if (!name || !strstr(name, wanted->word)) return 0;
    redirect_table(library, DT_JMPREL, DT_PLTRELSZ, wanted);
    redirect_table(library, DT_RELA, DT_RELASZ, wanted);
    return 0;
}

size_t tr_redirect_import(const char *word, const char *symbol, void *replacement) {
    redirection wanted = {word, symbol, replacement, 0};
    dl_iterate_phdr(redirect_library, &wanted);
    return wanted.count;
}

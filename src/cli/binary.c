#include "src/cli/binary.h"

#include "src/cli/cli.h"
#include "src/runtime/parse.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool skip(const char **text, const char *prefix) {
    bool there = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += there ? strlen(prefix) : 0;
    return there;
}

gs_routine gs_routine_of_symbol(const char *symbol) {
    skip(&symbol, "scipy_");
    const bool cblas = skip(&symbol, "cblas_");
    if (!*symbol || !strchr("sdcz", *symbol))
        return -1;
    for (gs_routine routine = 0; routine < GS_ROUTINE_COUNT; routine++) {
        const char *rest = symbol;
        if (skip(&rest, gs_routine_name(routine)) && (cblas || skip(&rest, "_")) &&
            (!*rest || strcmp(rest, "64_") == 0))
            return routine;
    }
    return -1;
}

/* `count` items at `offset`, or NULL if the file does not hold them. */
static const void *items(gs_text file, uint64_t offset, uint64_t count, size_t size) {
    bool inside = offset <= file.length && count <= (file.length - offset) / size;
    return inside && (size == 1 || offset % 8 == 0) ? file.start + offset : NULL;
}

static void read_symbols(gs_binary *binary, gs_text file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                         const char *asked) {
    const size_t count = table->sh_size / sizeof(Elf64_Sym);
    const Elf64_Sym *symbols = items(file, table->sh_offset, count, sizeof *symbols);
    const char *names = items(file, strings->sh_offset, strings->sh_size, 1);
    if (!symbols || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0')
        return;
    for (size_t i = 0; i < count; i++) {
        const char *name = symbols[i].st_name < strings->sh_size ? names + symbols[i].st_name : "";
        const bool undefined = symbols[i].st_shndx == SHN_UNDEF;
        binary->imports |= undefined && asked && strcmp(name, asked) == 0;
        const gs_routine routine = asked ? -1 : gs_routine_of_symbol(name);
        if (routine < 0)
            continue;
        /* Imports are read first. SciPy, for one, has a dgetri_ that only calls scipy_dgetri_. */
        binary->imported[routine] |= undefined;
        if (!binary->imported[routine] && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC) {
            snprintf(binary->defined, sizeof binary->defined, "%s", name);
            binary->exports_blas |= table->sh_type == SHT_DYNSYM;
        }
    }
}

static gs_binary read_elf(gs_text file, const char *asked) {
    const Elf64_Ehdr *header = items(file, 0, 1, sizeof *header);
    gs_binary binary = {.is_elf = header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0};
    binary.is_32_bit = binary.is_elf && header->e_ident[EI_CLASS] != ELFCLASS64;
    if (!binary.is_elf || binary.is_32_bit)
        return binary;
    const Elf64_Phdr *segments = items(file, header->e_phoff, header->e_phnum, sizeof *segments);
    for (int i = 0; segments && i < header->e_phnum; i++)
        binary.has_loader |= segments[i].p_type == PT_INTERP;
    const Elf64_Shdr *sections = items(file, header->e_shoff, header->e_shnum, sizeof *sections);
    for (int pass = 0; sections && pass < 2; pass++)
        for (int i = 0; i < header->e_shnum; i++)
            if (sections[i].sh_type == (pass == 0 ? SHT_DYNSYM : SHT_SYMTAB) &&
                sections[i].sh_link < header->e_shnum)
                read_symbols(&binary, file, &sections[i], &sections[sections[i].sh_link], asked);
    static const char signs[][7] = {"DGEMM ", "SGEMM ", "ZGEMM ", "DGEMV ", "DGETRF"};
    for (size_t i = 0; binary.has_loader && !asked && i < sizeof signs / sizeof *signs; i++)
        binary.has_blas_text |= memmem(file.start, file.length, signs[i], strlen(signs[i])) != NULL;
    return binary;
}

bool gs_can_run(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *gs_locate_program(const char *name) {
    const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
    for (gs_text rest = gs_text_of(folders ? folders : ""); rest.length > 0;) {
        gs_text folder = gs_text_split(&rest, ":");
        char *path = gs_format("%.*s/%s", (int)folder.length, folder.start, name);
        if (gs_can_run(path))
            return path;
        free(path);
    }
    return name;
}

gs_binary gs_inspect(const char *path, const char *symbol) {
    gs_binary binary = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return binary;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (contents != MAP_FAILED) {
        binary = read_elf((gs_text){contents, size}, symbol);
        munmap(contents, size);
    }
    return binary;
}

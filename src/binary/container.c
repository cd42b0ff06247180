#include "binary/container.h"

#include "base/file.h"
#include "binary/archive.h"
#include "binary/bytes.h"
#include "binary/cubin_format.h"
#include "binary/cupy_cache.h"
#include "binary/zip.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { WRAPPER_BYTES = 24, WRAPPER_OF_LINKED_CODE = 2 };

static void read_any(Container *container, const char *name, const char *path, Str bytes, int depth);

static void add_problem(Container *container, const char *name, const char *problem) {
    VEC_PUSH(container->arena, &container->problems, arena_printf(container->arena, "%s: %s", name, problem));
}

static bool read_fatbin(Container *container, Str *rest, DeviceCode pattern, Error *error) {
    pattern.fatbin = container->fatbin_count++;
    const char *unread = NULL;
    bool is_whole = fatbin_read(container->arena, rest, &pattern, &container->codes, &unread, error);
    // A library may have thousands of such fatbins, and one line says it.
    if (unread && container->partly_read != pattern.file) {
        container->partly_read = pattern.file;
        add_problem(
            container, pattern.file,
            arena_printf(container->arena, "unsupported: a fatbin holds %s, which may have kernels", unread));
    }
    return is_whole;
}

// Fatbins back to back. After a fault, reading goes on at the next one.
static void read_fatbins(Container *container, Str rest, DeviceCode pattern) {
    Error first, later;
    bool damaged = false;
    while (rest.size) {
        Error *error = damaged ? &later : &first;
        if (rest.data[0] == '\0') {
            rest = str_drop(rest, 1);
        } else if (!fatbin_has_magic(rest)) {
            error_set(error, "corrupt: there is no fatbin where one should start");
            damaged = true;
            rest = fatbin_find(rest);
        } else if (!read_fatbin(container, &rest, pattern, error)) {
            damaged = true;
            rest = fatbin_find(rest);
        }
    }
    if (damaged) add_problem(container, pattern.file, first.message);
}

// Among other data the signature may be chance, so there only a fatbin that is whole counts.
static void search_for_fatbins(Container *container, Str bytes, DeviceCode pattern, bool keep_damaged) {
    for (Str rest = fatbin_find(bytes); rest.size; rest = fatbin_find(rest)) {
        size_t before = container->codes.count;
        Error ignored;
        if (!read_fatbin(container, &rest, pattern, &ignored) && !keep_damaged)
            container->codes.count = before;
    }
}

// The -rdc fatbins stay in a file after the device link, which leaves a wrapper of its own kind.
static bool is_device_linked(const ElfView *elf) {
    Str wrappers = {0};
    bool has_loadable_code = false;
    for (size_t i = 0; i < elf->section_count; i++) {
        Elf64_Shdr section = elf_view_section(elf, i);
        has_loadable_code |= elf_view_name_is(elf, &section, ".nv_fatbin");
        if (elf_view_name_is(elf, &section, ".nvFatBinSegment")) elf_view_contents(elf, &section, &wrappers);
    }
    for (size_t at = 0; has_loadable_code && at < wrappers.size; at += WRAPPER_BYTES)
        if (bytes_u32(wrappers, at + 4) == WRAPPER_OF_LINKED_CODE) return true;
    return false;
}

static void read_manifest(Container *container, const char *name, Str contents) {
    Error error;
    if (!manifest_read(container->arena, name, contents, &container->manifest, &error))
        add_problem(container, name, error.message);
}

static bool read_host_sections(Container *container, const char *name, const ElfView *elf, Error *error) {
    bool linked = is_device_linked(elf);
    uint64_t bytes_left = elf->bytes.size;
    for (size_t i = 0; i < elf->section_count; i++) {
        Elf64_Shdr section = elf_view_section(elf, i);
        if (section.sh_type != SHT_PROGBITS || section.sh_flags & SHF_EXECINSTR ||
            elf_view_name_starts_with(elf, &section, ".debug"))
            continue;
        Str contents;
        if (!elf_view_contents(elf, &section, &contents))
            return FAIL(error, "%s: section %zu runs past the end of the file",
                        section.sh_offset > elf->header.e_shoff && !(section.sh_offset >> 40U) ? "truncated"
                                                                                               : "corrupt",
                        i);
        if (contents.size > bytes_left) return FAIL(error, "corrupt: its sections overlap");
        bytes_left -= contents.size;
        if (elf_view_name_is(elf, &section, ".nv_fatbin"))
            read_fatbins(container, contents, (DeviceCode){.file = name});
        else if (elf_view_name_is(elf, &section, MANIFEST_SECTION))
            read_manifest(container, name, contents);
        else if (elf_view_name_is(elf, &section, "__nv_relfatbin"))
            read_fatbins(container, contents,
                         (DeviceCode){.file = name, .before_link = true, .superseded = linked});
        else
            search_for_fatbins(container, contents, (DeviceCode){.file = name}, false);
    }
    return true;
}

static void read_host_elf(Container *container, const char *name, Str bytes) {
    ElfView elf;
    Error error;
    size_t before = container->codes.count;
    bool is_sound = elf_view_open(bytes, &elf, &error) && read_host_sections(container, name, &elf, &error);
    if (is_sound && elf.section_count) return;
    bool is_damaged = !is_sound && !str_starts_with(str_of(error.message), "unsupported");
    if (is_damaged) add_problem(container, name, error.message);
    container->codes.count = before;
    search_for_fatbins(container, bytes, (DeviceCode){.file = name, .before_link = true}, is_damaged);
}

static void read_bare_cubin(Container *container, const char *name, Str bytes) {
    ElfView elf;
    Error error;
    if (!elf_view_open(bytes, &elf, &error)) {
        add_problem(container, name, error.message);
        return;
    }
    Cubin target = {0};
    cubin_read_target(&elf, &target);
    VEC_PUSH(container->arena, &container->codes,
             (DeviceCode){.kind = CODE_CUBIN,
                          .arch = target.arch,
                          .arch_suffix = target.arch_suffix,
                          .before_link = !target.linked,
                          .file = name,
                          .fatbin = container->fatbin_count++,
                          .stored = bytes,
                          .unpacked_size = bytes.size});
}

static void read_cupy_entry(Container *container, const char *name, Str bytes) {
    Str code = cupy_cache_code(bytes);
    size_t first = container->codes.count;
    Image target;
    if (elf_view_has_magic(code))
        read_bare_cubin(container, name, code);
    else if (ptx_target(code, &target))
        VEC_PUSH(container->arena, &container->codes,
                 (DeviceCode){.kind = CODE_PTX,
                              .arch = target.arch,
                              .arch_suffix = target.suffix,
                              .file = name,
                              .fatbin = container->fatbin_count++,
                              .stored = code,
                              .unpacked_size = code.size});
    else
        add_problem(container, name, "truncated: this file of CuPy's cache holds no cubin and no PTX");
    if (container->codes.count > first) container->codes.items[first].framework = FRAMEWORK_CUPY;
}

static void read_thin_member(Container *container, const char *name, const char *archive_path, Str member,
                             int depth) {
    Arena *arena = container->arena;
    if (!archive_path) {
        add_problem(container, name, "missing: a thin archive in a zip file lacks its members");
        return;
    }
    const char *path =
        str_starts_with(member, "/")
            ? arena_copy(arena, member.data, member.size)
            : arena_printf(arena, "%s/%.*s", path_folder(arena, archive_path), STR_ARG(member));
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        add_problem(container, name,
                    arena_printf(arena, "missing: the thin archive needs the file %s", path));
        return;
    }
    // Each file is read once, so archives that name each other come to an end.
    Str identity = str_of(arena_printf(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
    if (!status.st_size || map_get(&container->members_seen, identity) >= 0) return;
    map_put(arena, &container->members_seen, identity, 1);

    Mapping mapping;
    Error error;
    if (!mapping_open(arena, path, &mapping, &error)) {
        add_problem(container, name, error.message);
        return;
    }
    VEC_PUSH(arena, &container->members, mapping);
    container->stored_bytes += mapping.bytes.size;
    read_any(container, name, path, mapping.bytes, depth);
}

static void read_archive(Container *container, const char *name, const char *path, Str bytes, int depth) {
    if (depth >= DEEPEST_ARCHIVE_NESTING) {
        add_problem(container, name,
                    arena_printf(container->arena, "too deep: archives are nested more than %d deep",
                                 DEEPEST_ARCHIVE_NESTING));
        return;
    }
    Archive archive = archive_open(bytes);
    Error error;
    for (ArchiveMember member; archive_next(&archive, &member, &error);) {
        if (!archive.is_thin && member.contents.size < sizeof(Elf64_Ehdr)) continue; // too small to hold code
        const char *member_name = arena_printf(container->arena, "%s(%.*s)", name, STR_ARG(member.name));
        if (archive.is_thin)
            read_thin_member(container, member_name, path, member.name, depth + 1);
        else
            read_any(container, member_name, path, member.contents, depth + 1);
    }
    if (archive.is_damaged) add_problem(container, name, error.message);
}

static void read_any(Container *container, const char *name, const char *path, Str bytes, int depth) {
    if (elf_view_is_cubin(bytes))
        read_bare_cubin(container, name, bytes);
    else if (elf_view_has_magic(bytes))
        read_host_elf(container, name, bytes);
    else if (archive_has_magic(bytes))
        read_archive(container, name, path, bytes, depth);
    else if (fatbin_has_magic(bytes))
        read_fatbins(container, bytes, (DeviceCode){.file = name});
    else if (cupy_cache_has_magic(bytes))
        read_cupy_entry(container, name, bytes);
    else
        search_for_fatbins(container, bytes, (DeviceCode){.file = name, .before_link = true}, false);
}

// Only a member that has device code stays in memory.
static bool unpack_member(Container *container, Zip *zip, const char *name, size_t size, Error *error) {
    char *bytes = malloc(size);
    if (!bytes) return FAIL(error, "too large for this process's limit on memory");
    size_t codes = container->codes.count;
    bool is_read = zip_read(zip, bytes, size, error);
    if (is_read) read_any(container, name, NULL, (Str){bytes, size}, 1);
    if (container->codes.count > codes)
        VEC_PUSH(container->arena, &container->unzipped, bytes);
    else
        free(bytes);
    return is_read;
}

// As in a folder, only built files count. Members are named as Python names them: FILE.whl/PACKAGE/FILE.so.
static void read_zip(Container *container, const char *path, Str bytes) {
    Error error;
    Zip *zip = zip_open(container->arena, bytes, &error);
    if (!zip) {
        add_problem(container, path, error.message);
        return;
    }
    uint64_t room = LARGEST_UNPACKED_BYTES + LARGEST_UNPACKED_RATIO * (uint64_t)bytes.size;
    if (room > (uint64_t)LARGEST_UNZIPPED_GIB << 30U) room = (uint64_t)LARGEST_UNZIPPED_GIB << 30U;
    for (ZipMember member; zip_next(zip, &member);) {
        const char *name = arena_printf(container->arena, "%s/%.*s", path, STR_ARG(member.name));
        char first_bytes[1024];
        Str start = {first_bytes, member.size < sizeof first_bytes ? member.size : sizeof first_bytes};
        bool is_read = !start.size || zip_read(zip, first_bytes, start.size, &error);
        // Damage to the first bytes shows only in the checksum of all.
        bool is_built =
            is_read && start.size && (container_has_magic(start) || container_has_built_name(name));
        if (is_built && member.size > room) {
            is_read = FAIL(&error,
                           "too large: the built files of a zip file may unpack to 1 GiB plus %d times its "
                           "size, and to %d GiB at most",
                           LARGEST_UNPACKED_RATIO, LARGEST_UNZIPPED_GIB);
        } else if (is_built) {
            room -= member.size;
            is_read = unpack_member(container, zip, name, member.size, &error);
        }
        if (!is_read) add_problem(container, name, error.message);
    }
    if (zip_is_damaged(zip)) add_problem(container, path, "corrupt: the zip file's directory is damaged");
    zip_close(zip);
}

// Decided from the headers alone, so that a file built to unpack for ever is refused at once.
static void limit_unpacked_size(Container *container, const char *name) {
    uint64_t total = 0, limit = LARGEST_UNPACKED_BYTES + LARGEST_UNPACKED_RATIO * container->stored_bytes;
    const char *counted = NULL; // parts share their bytes
    VEC_EACH (code, &container->codes) {
        if (code->kind == CODE_LTO || code->unpacked_size > LARGEST_UNPACKED_BYTES) continue;
        if (code->stored.data != counted) total += code->unpacked_size;
        counted = code->stored.data;
    }
    if (total <= limit) return;
    container->codes.count = 0;
    add_problem(container, name,
                arena_printf(container->arena,
                             "too large: it would unpack to %" PRIu64
                             " bytes, and the limit is 1 GiB plus %d times its size",
                             total, LARGEST_UNPACKED_RATIO));
}

bool container_has_magic(Str bytes) {
    bool is_windows_program =
        str_starts_with(bytes, "MZ") && bytes_u32(bytes, bytes_u32(bytes, 0x3c)) == 0x4550;
    bool is_windows_object = bytes_u16(bytes, 0) == 0x8664 && bytes_u16(bytes, 16) == 0;
    return elf_view_has_magic(bytes) || archive_has_magic(bytes) || fatbin_has_magic(bytes) ||
           cupy_cache_has_magic(bytes) || is_windows_program || is_windows_object;
}

bool container_has_built_name(const char *path) {
    return path_has_extension(path, ".o .a .so .cubin .fatbin");
}

Container container_read(Arena *arena, const char *path, Str bytes) {
    Container container = {.arena = arena, .stored_bytes = bytes.size};
    if (zip_has_magic(bytes))
        read_zip(&container, path, bytes);
    else
        read_any(&container, path, path, bytes, 0);
    limit_unpacked_size(&container, path);
    return container;
}

void container_close(Container *container) {
    VEC_EACH (member, &container->members) mapping_close(member);
    VEC_EACH (member, &container->unzipped) free(*member);
}

const char *container_why_empty(Str bytes) {
    if (!bytes.size) return "empty: the file has no bytes";
    if (fatbin_has_magic(bytes)) return "empty: the fatbin has no entries";
    if (archive_has_magic(bytes)) return "host-only: no member of the archive holds CUDA device code";
    if (container_has_magic(bytes))
        return "host-only: it holds no CUDA device code (its kernels may be in a library that it loads)";
    if (zip_has_magic(bytes))
        return "host-only: no built file in it holds CUDA device code (its kernels may be compiled at run "
               "time)";
    if (str_starts_with(bytes, "\x1f\x8b")) return "unrecognised: it is a gzip file; unpack it first";
    return "unrecognised: it is no executable, library, object, archive, wheel, fatbin or cubin";
}

#include "binary/archive.h"

#include "binary/bytes.h"

#include <ar.h>
#include <endian.h>
#include <limits.h>

static const char thin_magic[] = "!<thin>\n";

bool archive_has_magic(Str bytes) {
    return str_starts_with(bytes, ARMAG) || str_starts_with(bytes, thin_magic);
}

Archive archive_open(Str bytes) {
    return (Archive){.bytes = bytes, .next = SARMAG, .is_thin = str_starts_with(bytes, thin_magic)};
}

static bool read_size(Str field, int64_t *size) {
    return str_to_int(str_trim(field), size) && *size >= 0;
}

static void resolve_name(const Archive *archive, ArchiveMember *member) {
    int64_t number = 0;
    Str digits = str_drop(member->name, 1);
    if (str_starts_with(member->name, "#1/") && read_size(str_drop(member->name, 3), &number)) {
        if (bytes_slice(member->contents, 0, (uint64_t)number, &member->name))
            member->name = bytes_text(member->name);
        member->contents = str_drop(member->contents, (size_t)number);
    } else if (str_starts_with(member->name, "/") && read_size(str_split(&digits, ':'), &number)) {
        Str names = str_drop(archive->long_names, (size_t)number);
        if (names.size > PATH_MAX) names.size = PATH_MAX;
        member->name = bytes_text(str_split(&names, '\n'));
    }
    if (str_ends_with(member->name, "/")) member->name.size--;
}

// An archive that was cut between two members shows it only in its index.
static void read_index(Archive *archive, Str index) {
    uint64_t count = be32toh(bytes_u32(index, 0));
    if (count && !archive->last_indexed) archive->last_indexed = be32toh(bytes_u32(index, 4 * count));
}

static bool read_member(Archive *archive, ArchiveMember *member, bool *is_table, Error *error) {
    Str rest = str_drop(archive->bytes, archive->next);
    if (rest.size < sizeof(struct ar_hdr))
        return FAIL(error, "truncated: the archive ends inside a member's header");
    const struct ar_hdr *header = (const struct ar_hdr *)rest.data;
    int64_t size = 0;
    if (memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0 ||
        !read_size((Str){header->ar_size, sizeof header->ar_size}, &size))
        return FAIL(error, "corrupt: the archive has no member's header at byte %zu", archive->next);

    member->name = str_trim((Str){header->ar_name, sizeof header->ar_name});
    *is_table = str_in(member->name, "/ // /SYM64/");
    if (archive->is_thin && !*is_table) size = 0;
    member->contents = str_drop(rest, sizeof *header);
    archive->is_damaged = !bytes_slice(member->contents, 0, (uint64_t)size, &member->contents);
    archive->next += sizeof *header + (size_t)size + (size_t)size % 2;
    if (str_is(member->name, "//")) archive->long_names = member->contents;
    if (str_is(member->name, "/")) read_index(archive, member->contents);
    if (!*is_table) resolve_name(archive, member);
    if (archive->is_damaged) error_set(error, "truncated: the archive ends inside a member");
    return true;
}

bool archive_next(Archive *archive, ArchiveMember *member, Error *error) {
    while (!archive->is_damaged && archive->next < archive->bytes.size) {
        bool is_table = false;
        if (!read_member(archive, member, &is_table, error))
            archive->is_damaged = true;
        else if (!is_table)
            return true;
    }
    if (archive->is_damaged || archive->last_indexed < archive->bytes.size) return false;
    archive->is_damaged = true;
    return FAIL(error, "truncated: the archive's index lists members past its end");
}

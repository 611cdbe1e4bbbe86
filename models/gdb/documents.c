// What GDB reads by qXfer: the registers, the threads, and the files that hold the symbols.
#include <stdlib.h>
#include <string.h>

#include "models/gdb/state.h"

static void write_escaped(FILE *xml, const char *text) {
  for (; *text; text++) {
    if (strchr("<>&'\"", *text)) {
      fprintf(xml, "&#%d;", *text);
    } else {
      fputc((unsigned char)*text < ' ' ? '?' : *text, xml);
    }
  }
}

// A kernel's name is a guest's bytes, and one that is not UTF-8 would spoil the whole document.
static void write_kernel_name(FILE *xml, const char *name) {
  for (; *name; name++) write_escaped(xml, (const char[]){(unsigned char)*name > '~' ? '?' : *name, '\0'});
}

static void write_warp(FILE *xml, struct thread thread) {
  fprintf(xml, "<thread id='%x' name='", thread.id);
  if (thread.warp) {
    const struct warp_identity warp = warp_identify(thread.sm, thread.warp);
    write_kernel_name(xml, warp_launch(thread.warp)->name);
    fprintf(xml, " block (%u,%u,%u) warp %u", warp.block_index[0], warp.block_index[1], warp.block_index[2],
            warp.number);
  } else {
    fputs("ended warp", xml);
  }
  fprintf(xml, "'>gpu.sm%u.warp%u</thread>\n", sm_index(thread.sm), thread.id % WARP_IDS_IN_SM);
}

static void write_threads(const struct gdb *gdb, FILE *xml) {
  fputs("<threads>\n", xml);
  for (size_t i = 0; i < gdb->setup.core_count; i++) {
    fprintf(xml, "<thread id='%x' name='host'>host.core%zu</thread>\n", gdb_core_id(gdb, gdb->setup.cores[i]), i);
  }
  for (uint64_t id = FIRST_WARP_ID; id < FIRST_WARP_ID + gdb->setup.sm_count * WARP_IDS_IN_SM; id++) {
    const struct thread thread = gdb_find_thread(gdb, id);
    if (thread.id) write_warp(xml, thread);
  }
  fputs("</threads>\n", xml);
}

// The firmware and the device code pass for shared libraries, so that GDB loads their symbols unasked.
static void write_libraries(const struct gdb *gdb, FILE *xml) {
  fputs("<library-list-svr4 version='1.0'>\n", xml);
  for (size_t i = 1; i < gdb->setup.file_count; i++) {
    fputs("<library name='", xml);
    write_escaped(xml, gdb->setup.files[i].path);
    fprintf(xml, "' lm='%zu' l_addr='0' l_ld='0' lmid='0'/>\n", i);
  }
  fputs("</library-list-svr4>\n", xml);
}

bool gdb_make_document(struct gdb *gdb, const char *object) {
  free(gdb->document);
  gdb->document = NULL;
  FILE *stream = open_memstream(&gdb->document, &gdb->document_bytes);
  if (!stream) return false;
  if (parse_word(&object, "features:read:target.xml:")) gdb_describe_registers(stream);
  if (parse_word(&object, "threads:read:")) write_threads(gdb, stream);
  if (parse_word(&object, "libraries-svr4:read:")) write_libraries(gdb, stream);
  if (parse_word(&object, "exec-file:read:") && gdb->setup.file_count) fputs(gdb->setup.files[0].path, stream);
  return fclose(stream) == 0 && gdb->document_bytes > 0;
}

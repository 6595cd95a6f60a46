// Reference counts.
#include "core/context.h"

void *hx_object_create(hx_context *context, size_t size, void (*destroy)(void *object)) {
  hx_object *object = hx_ok(&context->report) ? hx_allocate(&context->report, 1, size) : NULL;
  if (!object) return NULL;
  *object = (hx_object){.references = 1, .context = context, .destroy = destroy};
  hx_retain(context);
  return object;
}

void *hx_object_finish(void *object) {
  if (!object || hx_ok(&((hx_object *)object)->context->report)) return object;
  hx_release(object);
  return NULL;
}

void hx_retain(void *object) {
  if (object) ((hx_object *)object)->references++;
}

void hx_release(void *object) {
  // At most twice round: the object, then its reference to its context.
  for (hx_object *header = object; header && --header->references == 0;) {
    hx_context *owner = header == &header->context->object ? NULL : header->context;
    if (owner) hx_device_enter(owner->device);
    if (header->destroy) header->destroy(header);
    if (owner) hx_device_leave(owner->device);
    hx_free(header);
    header = owner ? &owner->object : NULL;
  }
}

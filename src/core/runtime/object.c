// Reference counts. They are atomic, so that a garbage collector may release a borrowed vector on any thread:
// that touches nothing else of its context, unless it is the last to hold it.
#include "core/runtime/context.h"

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
  if (object) __atomic_add_fetch(&((hx_object *)object)->references, 1, __ATOMIC_RELAXED);
}

static bool drop_last(hx_object *object) {
  return __atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL) == 0;
}

static void destroy(hx_object *object, hx_device *device) {
  if (object->destroy) {
    const fenv_t callers_mode = hx_enter_default_mode(); // a GPU's driver computes even here
    hx_device_enter(device);
    object->destroy(object);
    hx_device_leave(device);
    fesetenv(&callers_mode);
  }
  hx_free(object);
}

void hx_release(void *object) {
  hx_object *header = object;
  if (!header || !drop_last(header)) return;
  hx_context *context = header->context;
  if (context->device && hx_is_inherited(context->device->owner))
    return; // its memory is the parent's to free
  if (header != &context->object) {
    destroy(header, context->device);
    if (!drop_last(&context->object)) return;
  }
  destroy(&context->object, NULL);
}

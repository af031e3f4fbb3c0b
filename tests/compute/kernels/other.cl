#include "nested/window.h"

static real helper(Window window) { return window.origin.x + window.steps + window.wrap; }
real offset(Window window) { return twice(helper(window)); }

/* Data that leaky_helper keeps pointers in, once it has opened this. */
void *plugin_data;
__thread void *plugin_local;

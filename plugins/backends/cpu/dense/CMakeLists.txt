find_package(DNNL 2.6 REQUIRED)
target_link_libraries(keyrail_cpu PRIVATE DNNL::dnnl)

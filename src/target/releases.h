/* CUDA's releases, and the Linux drivers that came with them. A release is 100 times its major
 * number plus its minor: 1208 is CUDA 12.8. A driver is its branch, such as 570. */
#ifndef SP_TARGET_RELEASES_H
#define SP_TARGET_RELEASES_H

/* The first release that reads a PTX `.version`; 807 is 8.7. 0 for a version of 0. */
int sp_release_of_ptx(int version);
/* The first release whose driver loads a cubin that `release` built. */
int sp_release_for_cubins_of(int release);
/* The first release whose driver knows GPUs of an architecture; 0 if the table lacks it. */
int sp_release_of_arch(int arch);
/* For a release that is later than the table, one more than the table's last driver. */
int sp_driver_of_release(int release);
/* The branch of "535", "R535" or "535.104.05", or that of a release such as "12.2". 0 if the text
 * is neither, or names a release that is later than the table. */
int sp_parse_driver(const char *text);
/* The table's last. */
int sp_latest_driver(void);

#endif

# Every parameter of surface_node, at its default. Copy what you change into a file for params_file:=FILE.
/**:
  ros__parameters:
    # Configure and activate at start. Turn it off under a lifecycle manager.
    autostart: true
    # A shipped model's name, or a model file. Empty for the default.
    model: ""
    # Most frames to work on in a second; 0 for no limit. (0 to 1000 Hz)
    max_rate: 0.0
    # QoS of the inputs; auto matches their publishers. (auto, reliable, best_effort)
    reliability: "auto"
    # Without a usable frame for this long, clear the outputs and say why. (0.1 to 3600 s)
    timeout: 2.0
    # Colour: an Image or CompressedImage topic, or auto.
    color_topic: "rgb/image"
    # Depth: an Image, CompressedImage or organised PointCloud2 topic, or auto.
    depth_topic: "depth/image"
    # Depth's CameraInfo. Unless this is set or remapped, the one beside the depth topic.
    info_topic: "depth/camera_info"
    # A calibration file to use instead of CameraInfo.
    camera_file: ""
    # A TF frame whose z points up. It gives up, and outputs are published in it.
    fixed_frame: ""
    # How long a frame waits for its transform. (0 to 2 s)
    transform_wait: 0.5
    # Axes of the frame that stamps the images; auto judges by TF. (auto, optical, body)
    frame_axes: "auto"
    # If TF has this frame, hazards and the map take the floor to be at its height.
    footprint_frame: "base_footprint"
    # An Imu topic that gives up where no fixed frame does.
    imu_topic: ""
    # Broadcast a level TF frame of this name on the floor under the camera, for RViz.
    floor_frame: ""
    # Size of one unit of an integer depth image. Float images are in metres. (1e-05 to 0.1 m)
    depth_scale: 0.001
    # Depth beyond this is no reading. (0.3 to 20 m)
    max_range: 10.0
    # Infer the hidden parts of surfaces. Without it, only what is seen is returned.
    complete: true
    # Probability from which a cell belongs to a listed surface. (0.05 to 0.99)
    threshold: 0.5
    # Smaller surfaces are not listed. (0 to 10 m^2)
    min_area: 0.02
    # Threads that share the work on each frame. The result is the same. (1 to 16)
    threads: 1
    # Colour is registered to depth, so overlays may be drawn on it instead of on the depth image.
    color_registered: false
    # Steady the surfaces over time, and keep their ids.
    track: false
    # Fuse every frame into a map in the fixed frame, even while nothing listens.
    mapping: false
    # The .npz file of ~/save_map and ~/load_map.
    map_file: ""
    # Length of the box that ~/places is for. (0.005 to 3 m)
    place_x: 0.1
    # Its width. (0.005 to 3 m)
    place_y: 0.1
    # Its height. (0.005 to 3 m)
    place_z: 0.2
    # An Image that is not zero on the robot's own pixels. Unstamped, it holds for good.
    mask_topic: ""
    # The robot's body, as 'FRAME X Y Z [CX CY CZ]; ...': boxes' sizes and centres.
    mask_boxes: ""
    # Anything lower than this is in the way. (0.05 to 2.9 m)
    robot_height: 1.2
    # The robot drives over anything lower than this. (0.03 to 0.5 m)
    step_height: 0.05
    # Hazards are reported this far round the robot. (0.5 to 20 m)
    hazard_range: 4.0
